package telemetry

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// flushTimeout keeps a collector that is down from holding up an exit.
const flushTimeout = 5 * time.Second

// tracing reports whether the standard variables name a collector. Without one, nothing is instrumented.
func tracing() bool {
	return otlpSetting("ENDPOINT") != "" && os.Getenv("OTEL_TRACES_EXPORTER") != "none" && !strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true")
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// ExportTraces sends the process's spans to the collector, if one is named, until stop is called.
func ExportTraces(ctx context.Context) (stop func(), err error) {
	if stop = func() {}; !tracing() {
		return stop, nil
	}
	var exporter sdk.SpanExporter
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		exporter, err = otlptracehttp.New(ctx)
	case "grpc":
		exporter, err = otlptracegrpc.New(ctx)
	default:
		err = fault.Input("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use http/protobuf or grpc", protocol)
	}
	if err != nil {
		return stop, err
	}
	process, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "linkfleet")), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return stop, fault.Input("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(discreet{exporter}), sdk.WithResource(process))
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}, nil
}

var grpcTracing = []otelgrpc.Option{otelgrpc.WithPropagators(propagation.TraceContext{}), otelgrpc.WithFilter(filters.Not(filters.HealthCheck()))}

// TraceServer makes a gRPC server continue its callers' traces.
func TraceServer() grpc.ServerOption {
	if !tracing() {
		return grpc.EmptyServerOption{}
	}
	return grpc.StatsHandler(otelgrpc.NewServerHandler(grpcTracing...))
}

// TraceClient makes a gRPC client pass traces on.
func TraceClient() grpc.DialOption {
	if !tracing() {
		return grpc.EmptyDialOption{}
	}
	return grpc.WithStatsHandler(otelgrpc.NewClientHandler(grpcTracing...))
}

// TraceHTTP makes a handler continue its callers' traces.
func TraceHTTP(next http.Handler) http.Handler {
	if !tracing() {
		return next
	}
	return otelhttp.NewHandler(next, "http", otelhttp.WithPropagators(propagation.TraceContext{}))
}

// discreet strips spans of what could quote a user: error messages, URLs and headers.
type discreet struct{ sdk.SpanExporter }

func (d discreet) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	stripped := make([]sdk.ReadOnlySpan, len(spans))
	for i, span := range spans {
		stripped[i] = strippedSpan{span}
	}
	return d.SpanExporter.ExportSpans(ctx, stripped)
}

type strippedSpan struct{ sdk.ReadOnlySpan }

var keptAttributes = []string{"linkfleet.", "rpc.", "network.", "http.route", "http.request.method", "http.response.status_code", "server.port"}

func (s strippedSpan) Attributes() []attribute.KeyValue {
	return slices.DeleteFunc(slices.Clone(s.ReadOnlySpan.Attributes()), func(a attribute.KeyValue) bool {
		return !slices.ContainsFunc(keptAttributes, func(prefix string) bool { return strings.HasPrefix(string(a.Key), prefix) })
	})
}

func (s strippedSpan) Status() sdk.Status { return sdk.Status{Code: s.ReadOnlySpan.Status().Code} }
func (strippedSpan) Events() []sdk.Event  { return nil }
