package gpuagent

import (
	"github.com/prometheus/client_golang/prometheus"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func gauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("linkfleet_gpu_"+name, help, []string{"uuid", "product", "profile"}, nil)
}

var (
	memory      = gauge("memory_bytes", "All the memory of a card or a MIG slice.")
	freeMemory  = gauge("free_memory_bytes", "The memory that no process holds.")
	utilization = gauge("utilization_ratio", "The share of time in which any kernel ran.")
	healthy     = gauge("healthy", "1 if a card is healthy, and 0 if it is not.")
)

// Describe implements prometheus.Collector.
func (*Agent) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{memory, freeMemory, utilization, healthy} {
		out <- desc
	}
}

// Collect implements prometheus.Collector. A value that is unknown has no sample.
func (a *Agent) Collect(out chan<- prometheus.Metric) {
	report := a.latest.Load()
	if report == nil {
		return
	}
	for _, card := range report.Cards {
		if card.UUID == "" {
			continue
		}
		sample := func(desc *prometheus.Desc, value float64, device v1.Slice) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, device.UUID, card.Product, device.Profile)
		}
		whole := v1.Slice{Device: card.Device}
		if value, known := map[v1.Health]float64{v1.Healthy: 1, v1.Unhealthy: 0}[card.Health]; known {
			sample(healthy, value, whole)
		}
		if card.Utilization != nil {
			sample(utilization, float64(*card.Utilization)/100, whole)
		}
		for _, device := range append([]v1.Slice{whole}, card.Slices...) {
			if device.MemoryBytes != nil && device.FreeBytes != nil {
				sample(memory, float64(*device.MemoryBytes), device)
				sample(freeMemory, float64(*device.FreeBytes), device)
			}
		}
	}
}
