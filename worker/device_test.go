package worker_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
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

type waking struct {
	rpc.UnimplementedEncoderServer
	calls atomic.Int32
}

func (w *waking) Read(context.Context, *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if w.calls.Add(1) < 10 {
		return nil, status.Error(codes.Unavailable, "starting")
	}
	return &rpc.ReadResponse{}, nil
}

func TestACallIsHeldOnlyIfAskedTo(t *testing.T) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	server := grpc.NewServer()
	rpc.RegisterEncoderServer(server, &waking{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	for _, test := range []struct {
		hold time.Duration
		want codes.Code
	}{{0, codes.Unavailable}, {time.Minute, codes.OK}} {
		remote := must(worker.Dial(listener.Addr().String(), test.hold))(t)
		defer remote.Close()
		if _, err := remote.Read(t.Context(), &rpc.ReadRequest{}); status.Code(err) != test.want {
			t.Errorf("holding for %v gave %v", test.hold, err)
		}
	}
}
