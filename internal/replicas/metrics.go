package replicas

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/linkfleet/linkfleet/internal/telemetry"
)

func counter(name, help, label string) *prometheus.CounterVec {
	return promauto.With(telemetry.Registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"target", label})
}

var (
	retries   = counter("linkfleet_retries_total", "Calls sent again, by the code of the attempt that failed.", "code")
	hedges    = counter("linkfleet_hedges_total", "Overdue calls sent to a second replica, by whether that one won.", "outcome")
	ejections = counter("linkfleet_ejections_total", "Replicas taken out of the balance.", "reason")
	counted   = prometheus.NewDesc("linkfleet_replicas", "The replicas behind a target, as this process sees them.", []string{"target", "state"}, nil)

	open openPools
)

func init() { telemetry.Registry.MustRegister(&open) }

type poolMetrics struct {
	retries, ejections    *prometheus.CounterVec
	hedgesWon, hedgesLost prometheus.Counter
}

func metricsOf(target string) poolMetrics {
	own := prometheus.Labels{"target": target}
	m := poolMetrics{retries.MustCurryWith(own), ejections.MustCurryWith(own), hedges.WithLabelValues(target, "won"), hedges.WithLabelValues(target, "lost")}
	// A counter that first appears at 1 shows no increase.
	m.retries.WithLabelValues("Unavailable")
	m.ejections.WithLabelValues("failing")
	m.ejections.WithLabelValues("slow")
	return m
}

// openPools counts replicas when it is scraped.
type openPools struct{ sync.Map }

func (*openPools) Describe(out chan<- *prometheus.Desc) { out <- counted }

func (o *openPools) Collect(out chan<- prometheus.Metric) {
	byTarget := map[string]Census{} // Two revisions may share a target.
	for pool := range o.Range {
		byTarget[pool.(*Pool).target] = pool.(*Pool).Census()
	}
	for target, c := range byTarget {
		for state, count := range map[string]int{"ready": c.Ready, "ejected": c.Ejected, "unreachable": c.Unreachable} {
			out <- prometheus.MustNewConstMetric(counted, prometheus.GaugeValue, float64(count), target, state)
		}
	}
}
