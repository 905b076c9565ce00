package worker

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/load"
)

// gpuSlots is how many pieces of work may wait to be batched. They fill a batch several times.
const gpuSlots = 64

// MaxCalls is how many calls from routers a worker takes at once. That is more than one router
// admits, so that as a rule a request is refused before any work is done on it.
const MaxCalls = 2048

// Device is what the workers of a process compute on. It admits their work, and meters it.
type Device struct {
	*load.Meter
	GPU bool
	// Slots is how many pieces of work run at once: on the CPU, one on each core.
	Slots int

	calls   atomic.Int32
	free    *semaphore.Weighted
	working context.Context
	fail    context.CancelCauseFunc
}

// NewDevice returns the CPU, or the first visible GPU.
func NewDevice(gpu bool) *Device {
	d := &Device{GPU: gpu, Slots: runtime.GOMAXPROCS(0)}
	if gpu {
		d.Slots = gpuSlots
	}
	d.Meter, d.free = load.NewMeter(d.Slots), semaphore.NewWeighted(int64(d.Slots))
	d.working, d.fail = context.WithCancelCause(context.Background())
	return d
}

// Do runs work once a slot is free. CUDA's errors last for the life of the
// process, so after one the GPU takes no more work, and callers try elsewhere.
func (d *Device) Do(ctx context.Context, work func() error) error {
	defer d.Begin()()
	if err := d.free.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.free.Release(1)
	if d.working.Err() == nil {
		err := work()
		if err == nil || !d.GPU || fault.IsInput(err) || errors.Is(err, ctx.Err()) {
			return err
		}
		d.fail(status.Errorf(codes.Unavailable, "the GPU has failed: %v", err))
	}
	return d.Failure()
}

// Admit bounds the calls that wait for the device, and refuses them all once it has failed.
func (d *Device) Admit(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if err := d.Failure(); err != nil {
		return nil, err
	}
	defer d.calls.Add(-1)
	if d.calls.Add(1) > MaxCalls {
		return nil, status.Errorf(codes.ResourceExhausted, "a worker has %d calls under way, which is its limit; try again shortly, or add replicas", MaxCalls)
	}
	response, err := handler(ctx, request)
	if fault.IsInput(err) { // No other replica need try.
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return response, err
}

// Failure is why the device takes no more work, or nil.
func (d *Device) Failure() error { return context.Cause(d.working) }

// OnFailure arranges for a function to run when the device fails.
func (d *Device) OnFailure(do func()) { context.AfterFunc(d.working, do) }
