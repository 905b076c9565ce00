package worker_test

import (
	"context"
	"errors"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/worker"
)

func TestAGPUFaultEndsTheWorkerAndBadInputDoesNot(t *testing.T) {
	device, failed := worker.NewDevice(true), make(chan struct{})
	device.OnFailure(func() { close(failed) })
	if err := device.Do(t.Context(), func() error { return fault.Input("too long") }); !fault.IsInput(err) || device.Failure() != nil {
		t.Fatalf("bad input gave %v, and the failure %v", err, device.Failure())
	}
	for _, result := range []error{errors.New("an illegal memory access"), nil} {
		if err := device.Do(t.Context(), func() error { return result }); status.Code(err) != codes.Unavailable {
			t.Errorf("got %v, want an error that routers retry elsewhere", err)
		}
	}
	<-failed
}

func TestAWorkerRefusesCallsPastItsLimit(t *testing.T) {
	device := worker.NewDevice(false)
	var admitted int
	var nested grpc.UnaryHandler
	nested = func(ctx context.Context, request any) (any, error) {
		admitted++
		return device.Admit(ctx, request, nil, nested)
	}
	if _, err := device.Admit(t.Context(), nil, nil, nested); status.Code(err) != codes.ResourceExhausted || admitted != worker.MaxCalls {
		t.Errorf("%v after %d calls", err, admitted)
	}
	_, err := device.Admit(t.Context(), nil, nil, func(context.Context, any) (any, error) { return nil, fault.Input("too long") })
	if status.Code(err) != codes.InvalidArgument {
		t.Errorf("bad input, once there is room again, gave %v", err)
	}
}
