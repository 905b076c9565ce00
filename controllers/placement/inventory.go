package placement

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// What NVIDIA's device plugin and GPU feature discovery call things.
const (
	WholeCard    = "nvidia.com/gpu"
	slicePrefix  = "nvidia.com/mig-"
	productLabel = "nvidia.com/gpu.product"
	// sharingLabel is other than "none" where one card is offered as several, with no bound on memory.
	sharingLabel = "nvidia.com/gpu.sharing-strategy"
)

// Resource is the extended resource of a profile.
func Resource(profile string) corev1.ResourceName {
	if profile == "" {
		return WholeCard
	}
	return corev1.ResourceName(slicePrefix + profile)
}

// Node is what is known of one machine.
type Node struct {
	*corev1.Node
	// Report is its agent's, or nil if there is none or it is stale.
	Report *v1.GPUNodeStatus
	// Promised lists the pods of Linkfleet's that have or await a device here, by profile or under Claimed.
	Promised map[string][]string
}

// Claimed stands in Node.Promised for the profile of any device that is had through DRA.
const Claimed = "claimed"

// Usable reports whether new pods may go to a node.
func Usable(node *corev1.Node) bool {
	repels := func(t corev1.Taint) bool { return t.Key != WholeCard && t.Effect != corev1.TaintEffectPreferNoSchedule }
	return !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, repels) && cmp.Or(node.Labels[sharingLabel], "none") == "none"
}

// Fresh returns a report unless it is too old to act on.
func Fresh(report *v1.GPUNodeStatus, now time.Time) *v1.GPUNodeStatus {
	if report == nil || len(report.Cards) == 0 || now.Sub(report.ReportedAt.Time) > v1.ReportLifetime {
		return nil
	}
	return report
}

// Pools lists the devices that can be handed out on a node.
func (n Node) Pools() (pools []Pool) {
	for _, name := range slices.Sorted(maps.Keys(n.Status.Allocatable)) {
		profile, isSlice := strings.CutPrefix(string(name), slicePrefix)
		if !isSlice && name != WholeCard {
			continue
		} else if !isSlice {
			profile = ""
		}
		offered := n.Status.Allocatable[name]
		pool := Pool{Node: n.Name, Zone: n.Labels[corev1.LabelTopologyZone], Profile: profile, Free: int(offered.Value()) - len(n.Promised[profile])}
		if n.Report == nil {
			n.describeByLabels(&pool, string(name))
		} else {
			n.describeByReport(&pool, int(offered.Value()))
		}
		if pool.Free > 0 && pool.Bytes > 0 {
			pools = append(pools, pool)
		}
	}
	return pools
}

var profileGigabytes = regexp.MustCompile(`\.(\d+)gb`)

// describeByLabels knows neither health nor what strangers hold. The scheduler still counts their pods.
func (n Node) describeByLabels(pool *Pool, resource string) {
	mebibytes, _ := strconv.ParseInt(n.Labels[resource+".memory"], 10, 64) // With no label, nothing fits.
	pool.Products, pool.Bytes = []string{n.Labels[productLabel]}, mebibytes<<20
	if match := profileGigabytes.FindStringSubmatch(pool.Profile); mebibytes == 0 && match != nil {
		gigabytes, _ := strconv.ParseInt(match[1], 10, 64)
		pool.Bytes = gigabytes * 1e9 // A slice has less than its name's number of GiB.
	}
}

func (n Node) describeByReport(pool *Pool, offered int) {
	free, sick, sickAndFree, all := 0, 0, 0, 0
	awaited := slices.Clone(n.Promised[pool.Profile])
	for _, card := range n.Report.Cards {
		for _, device := range card.Devices(pool.Profile) {
			all++
			awaited = slices.DeleteFunc(awaited, func(pod string) bool { return pod == device.Pod })
			switch bytes := cmp.Or(device.FreeBytes, device.MemoryBytes); {
			case card.Health == v1.Unhealthy:
				if sick++; device.Pod == "" {
					sickAndFree++
				}
			case device.Pod == "" && bytes != nil:
				if free++; free == 1 || *bytes < pool.Bytes {
					pool.Bytes = *bytes
				}
				pool.Products = append(pool.Products, card.Product)
			}
		}
	}
	slices.Sort(pool.Products)
	pool.Products, pool.Free = slices.Compact(pool.Products), min(free-len(awaited), offered)
	if sickAndFree > 0 && offered > all-sick { // The plugin still offers a sick card, and might pick it.
		pool.Free = 0
	}
}

// ClaimablePools lists the devices of a node for DRA, which picks among them
// itself. Which ones its claims hold is not known, so the fullest are left out.
func (n Node) ClaimablePools() (pools []Pool) {
	if n.Report == nil {
		return nil
	}
	for _, card := range n.Report.Cards {
		devices := card.Slices
		if !card.MIG {
			devices = []v1.Slice{{Device: card.Device}}
		}
		for _, device := range devices {
			if bytes := cmp.Or(device.FreeBytes, device.MemoryBytes); card.Health != v1.Unhealthy && bytes != nil {
				pools = append(pools, Pool{Node: n.Name, Profile: device.Profile, Products: []string{card.Product}, Bytes: *bytes, Free: 1})
			}
		}
	}
	slices.SortStableFunc(pools, func(a, b Pool) int { return cmp.Compare(a.Bytes, b.Bytes) })
	return pools[min(len(n.Promised[Claimed]), len(pools)):]
}
