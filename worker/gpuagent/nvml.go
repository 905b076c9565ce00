// Package gpuagent publishes what NVML sees of a node's GPUs. It takes none of them.
package gpuagent

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// fatalXids are those after which NVIDIA's catalogue calls for a reset or a
// reboot. The others end one process, which restarts, or are only a record.
var fatalXids = []uint64{46, 48, 62, 64, 74, 79, 95, 109, 110, 119, 120}

// Reader reads cards through NVML. It is not safe for concurrent use.
type Reader struct {
	library nvml.Interface
	started bool
	events  nvml.EventSet
	// known has the identity of each index, which a lost card no longer tells.
	known []v1.Card
	// faults has the cards that an Xid has condemned, by UUID.
	faults map[string]string
}

// NewReader starts from the faults that are known already.
func NewReader(library nvml.Interface, faults map[string]string) *Reader {
	return &Reader{library: library, faults: faults}
}

// Read describes every card. It fails only if NVML cannot even count them.
func (r *Reader) Read() ([]v1.Card, error) {
	// Any other call before Init has succeeded ends the process.
	if !r.started {
		if status := r.library.Init(); status != nvml.SUCCESS {
			return nil, fmt.Errorf("NVML cannot start: %w", status)
		}
		r.started = true
		if events, status := r.library.EventSetCreate(); status == nvml.SUCCESS {
			r.events = events
		}
	}
	count, status := r.library.DeviceGetCount()
	if status != nvml.SUCCESS {
		return nil, fmt.Errorf("NVML cannot count the cards: %w", status)
	}
	r.known = append(r.known, make([]v1.Card, max(0, count-len(r.known)))...)
	r.takeEvents()
	cards := make([]v1.Card, len(r.known))
	for i := range cards {
		cards[i] = r.readCard(i)
	}
	return cards, nil
}

func (r *Reader) takeEvents() {
	const mostEvents = 1000 // A failing card can raise them without end.
	for range mostEvents {
		if r.events == nil {
			return
		}
		event, status := r.events.Wait(1)
		if status != nvml.SUCCESS {
			return
		}
		if event.EventType == nvml.EventTypeXidCriticalError && slices.Contains(fatalXids, event.EventData) {
			if uuid, status := event.Device.GetUUID(); status == nvml.SUCCESS {
				r.faults[uuid] = fmt.Sprint(xidPrefix, event.EventData)
			}
		}
	}
}

const xidPrefix = "Xid "

func (r *Reader) readCard(index int) v1.Card {
	device, status := r.library.DeviceGetHandleByIndex(index)
	if status == nvml.SUCCESS && r.known[index].UUID == "" {
		status = r.identify(device, &r.known[index])
	}
	card := r.known[index]
	if card.Health = v1.Healthy; status == nvml.SUCCESS {
		status = readMemory(device, &card.Device)
	}
	if status == nvml.SUCCESS || status == nvml.ERROR_NO_PERMISSION { // A sliced card keeps its total from the unprivileged.
		readState(device, &card)
		r.known[index].MIG, r.known[index].Slices = card.MIG, identitiesOf(card.Slices)
	}
	switch {
	case r.faults[card.UUID] != "":
		card.Health, card.Reason = v1.Unhealthy, r.faults[card.UUID]
	case status == nvml.ERROR_GPU_IS_LOST || status == nvml.ERROR_RESET_REQUIRED:
		card.Health, card.Reason = v1.Unhealthy, status.Error()
	case status != nvml.SUCCESS && !card.MIG: // As when a container has lost its access to the driver.
		card.Health, card.Reason = v1.UnknownHealth, status.Error()
	}
	return card
}

func identitiesOf(all []v1.Slice) (identities []v1.Slice) {
	for _, slice := range all {
		identities = append(identities, v1.Slice{Device: v1.Device{UUID: slice.UUID}, Profile: slice.Profile})
	}
	return identities
}

func (r *Reader) identify(device nvml.Device, card *v1.Card) nvml.Return {
	uuid, status := device.GetUUID()
	if status != nvml.SUCCESS {
		return status
	}
	if card.Product, status = device.GetName(); status != nvml.SUCCESS {
		return status
	}
	if card.UUID = uuid; r.events != nil {
		_ = device.RegisterEvents(nvml.EventTypeXidCriticalError, r.events) // Old cards have no events, and are judged by ECC alone.
	}
	return nvml.SUCCESS
}

func readMemory(device nvml.Device, into *v1.Device) nvml.Return {
	memory, status := device.GetMemoryInfo()
	if status == nvml.SUCCESS {
		into.MemoryBytes, into.FreeBytes = new(int64(memory.Total)), new(int64(memory.Free))
	}
	return status
}

func readState(device nvml.Device, card *v1.Card) {
	if errors, status := device.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC); status == nvml.SUCCESS && errors > 0 {
		card.Health, card.Reason = v1.Unhealthy, fmt.Sprint(errors, " uncorrected ECC errors")
	}
	mode, _, status := device.GetMigMode()
	if card.MIG, card.Slices = status == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE, nil; card.MIG {
		card.Slices = readSlices(device)
	} else if rates, status := device.GetUtilizationRates(); status == nvml.SUCCESS {
		card.Utilization = new(int32(rates.Gpu))
	}
}

// A slice's name ends in its profile, as in "NVIDIA A100-SXM4-40GB MIG 3g.20gb".
var profile = regexp.MustCompile(`\d+g\.\d+gb\S*$`)

func readSlices(device nvml.Device) (found []v1.Slice) {
	places, _ := device.GetMaxMigDeviceCount()
	for place := range places {
		handle, status := device.GetMigDeviceHandleByIndex(place)
		if status != nvml.SUCCESS { // The place is empty.
			continue
		}
		name, _ := handle.GetName()
		slice := v1.Slice{Profile: profile.FindString(name)}
		if slice.UUID, status = handle.GetUUID(); status == nvml.SUCCESS && slice.Profile != "" {
			_ = readMemory(handle, &slice.Device) // Its memory stays unknown.
			found = append(found, slice)
		}
	}
	return found
}
