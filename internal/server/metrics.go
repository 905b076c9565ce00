package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"

	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/telemetry"
)

type metrics struct {
	registry        *prometheus.Registry
	requests, calls *prometheus.HistogramVec
	streams         *prometheus.CounterVec
}

func newMetrics() metrics {
	histogram := func(name, help string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "linkfleet", Name: name, Help: help, Buckets: telemetry.Buckets,
		}, []string{"method", "code"})
	}
	m := metrics{
		registry: prometheus.NewRegistry(),
		requests: histogram("http_request_duration_seconds", "Time to answer an HTTP request."),
		calls:    histogram("grpc_request_duration_seconds", "Time to answer a gRPC call."),
		streams: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "linkfleet_grpc_streams_total", Help: "gRPC streams that have ended.",
		}, []string{"method", "code"}),
	}
	m.registry.MustRegister(m.requests, m.calls, m.streams, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m metrics) handler() http.Handler {
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, telemetry.Registry}, promhttp.HandlerOpts{})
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
	m.calls.WithLabelValues(info.FullMethod, telemetry.Code(err).String()).Observe(time.Since(began).Seconds())
	return response, err
}

// observeStream only counts true streams: how long one stays open is its client's choice.
func (m metrics) observeStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	began := time.Now()
	err := handler(service, stream)
	if code := telemetry.Code(err).String(); info.IsClientStream || info.IsServerStream {
		m.streams.WithLabelValues(info.FullMethod, code).Inc()
	} else {
		m.calls.WithLabelValues(info.FullMethod, code).Observe(time.Since(began).Seconds())
	}
	return err
}
