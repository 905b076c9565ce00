package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const mebibyte = 1 << 20

// command keeps a child's output off standard output, which holds the result.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// cost is what a finished process took. Its peak counts the mapped files that it read.
type cost struct{ seconds, cpuSeconds, peakMiB float64 }

func run(cmd *exec.Cmd) (cost, error) {
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w", cmd, err)
	}
	state := cmd.ProcessState
	peakKiB := state.SysUsage().(*syscall.Rusage).Maxrss
	return cost{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), float64(peakKiB) / 1024}, nil
}

// server is a running `linkfleet serve`, in any role.
type server struct {
	url, grpc string
	pid       int
}

// servers are stopped together.
type servers struct {
	all   []server
	stops []func()
}

// start returns once a new server is ready.
func (s *servers) start(ctx context.Context, linkfleet string, args ...string) (server, error) {
	addresses, err := freeAddresses(ctx)
	if err != nil {
		return server{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	cmd := command(ctx, linkfleet, append(append([]string{"serve"}, args...), "--http", addresses[0], "--grpc", addresses[1])...)
	if err := cmd.Start(); err != nil {
		stop(nil)
		return server{}, err
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		stop(errors.Join(fmt.Errorf("%s stopped", cmd), cmd.Wait()))
	}()
	started := server{"http://" + addresses[0], addresses[1], cmd.Process.Pid}
	s.all, s.stops = append(s.all, started), append(s.stops, func() {
		stop(nil)
		<-stopped
	})
	return started, awaitReady(ctx, started.url)
}

func (s *servers) stop() {
	for i := range s.stops {
		s.stops[len(s.stops)-1-i]()
	}
}

func freeAddresses(ctx context.Context) (addresses [2]string, err error) {
	for i := range addresses {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return addresses, err
		}
		defer listener.Close() // not before the other is chosen, or the two could be one
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}

func awaitReady(ctx context.Context, url string) error {
	const patience = 10 * time.Minute
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the server was not ready within %v", patience))
	defer cancel()
	for {
		if _, err := call(ctx, http.MethodGet, url+"/readyz", nil); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Fields of /proc/PID/status.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
	// unshared leaves out mapped files, which the system can drop and read again.
	unshared = "RssAnon"
)

// memory sums a field over the servers, in MiB.
func (s *servers) memory(field string) (total float64, err error) {
	for _, one := range s.all {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", one.pid))
		if err != nil {
			return 0, err
		}
		_, rest, _ := strings.Cut(string(status), field+":")
		var kiB float64
		if _, err := fmt.Sscan(rest, &kiB); err != nil {
			return 0, fmt.Errorf("reading %s: %w", field, err)
		}
		total += kiB / 1024
	}
	return total, nil
}

// cpuSeconds is the processor time that the servers have used so far.
func (s *servers) cpuSeconds() (total float64, err error) {
	const userField, ticks = 11, 100 // The field is counted from the end of the name.
	for _, one := range s.all {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", one.pid))
		if err != nil {
			return 0, err
		}
		for _, field := range strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])[userField:][:2] {
			used, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return 0, err
			}
			total += used / ticks
		}
	}
	return total, nil
}
