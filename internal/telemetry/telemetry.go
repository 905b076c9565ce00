// Package telemetry measures the stages of a request, as Prometheus metrics and
// as OpenTelemetry spans. Neither ever holds a user's text.
package telemetry

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Registry holds the metrics of the whole process, which outlive any one revision that it serves.
var Registry = prometheus.NewRegistry()

// Buckets are the bounds of every histogram of seconds: a quarter of a millisecond to half a minute.
var Buckets = prometheus.ExponentialBuckets(0.00025, 2, 18)

var (
	stages = promauto.With(Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "linkfleet_stage_duration_seconds", Help: "Time in one stage of the pipeline.", Buckets: Buckets,
	}, []string{"stage"})
	shardCalls = promauto.With(Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "linkfleet_shard_call_duration_seconds", Help: "Time until a shard's answer, with retries and hedges.", Buckets: Buckets,
	}, []string{"stage", "shard", "code"})
	leftOut = promauto.With(Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "linkfleet_shard_left_out_total", Help: "Requests that did without a shard, as their callers allowed.",
	}, []string{"shard"})
)

// Stage starts a stage of the pipeline, and returns the function that ends it.
func Stage(ctx context.Context, name string) (_ context.Context, end func()) {
	ctx, span := child(ctx, name)
	began := time.Now()
	return ctx, func() {
		stages.WithLabelValues(name).Observe(time.Since(began).Seconds())
		span.End()
	}
}

// Time is Stage for work that calls nobody.
func Time(ctx context.Context, name string) (end func()) {
	_, end = Stage(ctx, name)
	return end
}

// ShardCall starts one shard's part in a stage, and returns the function that ends it.
func ShardCall(ctx context.Context, stage string, shard int) (_ context.Context, end func(error)) {
	ctx, span := child(ctx, "shard")
	began := time.Now()
	return ctx, func(err error) {
		code := Code(err)
		shardCalls.WithLabelValues(stage, strconv.Itoa(shard), code.String()).Observe(time.Since(began).Seconds())
		if span.IsRecording() {
			span.SetAttributes(attribute.Int("linkfleet.shard", shard))
			if err != nil {
				span.SetStatus(otelcodes.Error, "")
			}
			span.End()
		}
	}
}

// ShardLeftOut counts a partial answer.
func ShardLeftOut(shard int) { leftOut.WithLabelValues(strconv.Itoa(shard)).Inc() }

// Code is the gRPC code of an error, as a server would send it.
func Code(err error) codes.Code {
	if s, is := status.FromError(err); is {
		return s.Code()
	}
	return status.FromContextError(err).Code()
}

// child starts a span only within a request that is being traced.
func child(ctx context.Context, name string) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, trace.SpanFromContext(context.Background())
	}
	return parent.TracerProvider().Tracer("linkfleet").Start(ctx, name)
}
