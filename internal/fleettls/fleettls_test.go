package fleettls_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/test/bufconn"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/fleettls"
	"github.com/linkfleet/linkfleet/internal/fleettls/fleettlstest"
)

type secret = map[string][]byte

func rotate(t *testing.T, data secret, now time.Time) secret {
	t.Helper()
	updated, err := fleettls.Rotate(data, now)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := fleettls.Rotate(updated, now); !maps.EqualFunc(again, updated, bytes.Equal) {
		t.Fatal("a second pass changed the Secret again")
	}
	return updated
}

func load(t *testing.T, dir string) credentials.TransportCredentials {
	t.Helper()
	member, err := fleettls.Credentials(dir)
	if err != nil {
		t.Fatal(err)
	}
	return member
}

func member(t *testing.T, data secret) credentials.TransportCredentials {
	t.Helper()
	return load(t, fleettlstest.Write(t, t.TempDir(), data))
}

func handshake(ctx context.Context, client, server credentials.TransportCredentials) error {
	listener := bufconn.Listen(1 << 16)
	defer listener.Close()
	served := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			_, _, err = server.ServerHandshake(conn)
		}
		served <- err
	}()
	conn, err := listener.DialContext(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _, err = client.ClientHandshake(ctx, net.JoinHostPort("shard-0", "9090"), conn)
	return errors.Join(err, <-served)
}

func talk(t *testing.T, a, b credentials.TransportCredentials) bool {
	t.Helper()
	forth, back := handshake(t.Context(), a, b), handshake(t.Context(), b, a)
	if (forth == nil) != (back == nil) {
		t.Errorf("one direction gave %v and the other %v", forth, back)
	}
	return forth == nil
}

func TestPodsOneRotationApartTalkAndNoOthersDo(t *testing.T) {
	due := time.Now().Add(-4 * fleettls.Period)
	first := rotate(t, nil, due.Add(-fleettls.Period))
	if early := rotate(t, first, due.Add(-time.Second)); !maps.EqualFunc(early, first, bytes.Equal) {
		t.Error("rotated before it was due")
	}
	second := rotate(t, first, due)
	third := rotate(t, second, time.Now()) // The operator was down for months.
	stranger := rotate(t, nil, time.Now())
	if !talk(t, member(t, first), member(t, second)) || !talk(t, member(t, second), member(t, third)) {
		t.Error("a rotation parts the pods that have seen it from those that have not")
	}
	if talk(t, member(t, first), member(t, third)) {
		t.Error("a key from two rotations ago still works")
	}
	// The stranger trusts the fleet, so only the fleet's own check can stop it.
	stranger[fleettls.TrustFile] = third[fleettls.TrustFile]
	if talk(t, member(t, third), member(t, stranger)) {
		t.Error("another fleet's key works")
	}
}

func TestADamagedSecretIsRepairedWithoutPartingTheFleet(t *testing.T) {
	due := time.Now().Add(-time.Hour)
	whole := rotate(t, nil, due.Add(-fleettls.Period))
	whole = rotate(t, whole, due)
	for _, key := range slices.Sorted(maps.Keys(whole)) {
		for _, damage := range [][]byte{nil, whole[key][:len(whole[key])/2]} {
			damaged := maps.Clone(whole)
			damaged[key] = damage
			repaired := rotate(t, damaged, time.Now())
			if !talk(t, member(t, repaired), member(t, repaired)) || !talk(t, member(t, repaired), member(t, whole)) {
				t.Errorf("after %s was cut to %d bytes, pods cannot talk", key, len(damage))
			}
		}
	}
	expired := rotate(t, nil, time.Now().AddDate(-3, 0, 0))
	if renewed := rotate(t, expired, time.Now()); !talk(t, member(t, renewed), member(t, renewed)) {
		t.Error("expired certificates were kept")
	}
}

func TestChangedFilesAreFollowed(t *testing.T) {
	dir := fleettlstest.New(t)
	running := load(t, dir)
	other := rotate(t, nil, time.Now())
	before := load(t, dir)
	fleettlstest.Write(t, dir, secret{fleettls.CertFile: other[fleettls.CertFile]})
	if !talk(t, running, before) {
		t.Error("a change that is half done broke the handshake")
	}
	fleettlstest.Write(t, dir, other)
	if !talk(t, running, member(t, other)) {
		t.Error("the new files are not used")
	}
	if err := os.Remove(filepath.Join(dir, fleettls.TrustFile)); err != nil {
		t.Fatal(err)
	}
	if _, err := fleettls.Credentials(dir); !fault.IsInput(err) {
		t.Errorf("a missing file gave %v", err)
	}
}
