package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/load"
)

type metrics struct {
	registry        *prometheus.Registry
	requests, calls *prometheus.HistogramVec
}

func newMetrics() metrics {
	histogram := func(name, help string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "linkfleet", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.0005, 2, 17),
		}, []string{"method", "code"})
	}
	m := metrics{
		registry: prometheus.NewRegistry(),
		requests: histogram("http_request_duration_seconds", "Time to answer an HTTP request."),
		calls:    histogram("grpc_request_duration_seconds", "Time to answer a gRPC call."),
	}
	m.registry.MustRegister(m.requests, m.calls, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m metrics) observeLoad(read func() load.Report) {
	m.registry.MustRegister(
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "linkfleet_busy_seconds_total", Help: "Time at work, as a share of the server's capacity."},
			func() float64 { return read().BusySeconds }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "linkfleet_waiting_work", Help: "Pieces of work that wait for the device."},
			func() float64 { return float64(read().Waiting) }))
}

func (m metrics) observeRequests(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.requests, next)
}

func (m metrics) observeCall(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	began := time.Now()
	response, err := handler(ctx, request)
	m.calls.WithLabelValues(info.FullMethod, status.Code(err).String()).Observe(time.Since(began).Seconds())
	return response, err
}
