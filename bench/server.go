package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
)

const readyTimeout = 5 * time.Minute

// document holds all that the server is sent: given spans would spare it work
// that the peer does.
type document struct {
	Text string `json:"text"`
	Lang string `json:"lang,omitempty"`
}

type timing struct {
	documents, characters, mentions int
	elapsed                         time.Duration
}

// timeServer serves index, times one pass over documents, and stops the server.
func timeServer(ctx context.Context, index, documents string) (timing, error) {
	addresses, err := freeAddresses(ctx)
	if err != nil {
		return timing{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		err := run(ctx, linkfleet, "serve", "--index", index, "--http", addresses[0], "--grpc", addresses[1])
		stop(errors.Join(errors.New("the server stopped"), err))
	}()
	defer func() {
		stop(nil)
		<-stopped
	}()

	base := "http://" + addresses[0]
	if err := awaitReady(ctx, base); err != nil {
		return timing{}, err
	}
	if _, err := linkFile(ctx, base, warmUp); err != nil {
		return timing{}, err
	}
	return linkFile(ctx, base, documents)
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

func awaitReady(ctx context.Context, base string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, readyTimeout, fmt.Errorf("the server was not ready within %v", readyTimeout))
	defer cancel()
	for {
		if _, err := call(ctx, http.MethodGet, base+"/readyz", nil); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// linkFile sends each document of a file once, in a request of its own.
func linkFile(ctx context.Context, base, path string) (timing, error) {
	documents, err := readDocuments(path)
	if err != nil {
		return timing{}, err
	}
	result := timing{documents: len(documents)}
	var mentions atomic.Int64
	clients, ctx := errgroup.WithContext(ctx)
	clients.SetLimit(2 * runtime.GOMAXPROCS(0)) // so that no core waits for a client
	start := time.Now()
	for i, d := range documents {
		result.characters += utf8.RuneCountInString(d.Text)
		clients.Go(func() error {
			found, err := link(ctx, base, d)
			if err != nil {
				return fmt.Errorf("document %d of %s: %w", i+1, path, err)
			}
			mentions.Add(int64(found))
			return nil
		})
	}
	err = clients.Wait()
	result.elapsed, result.mentions = time.Since(start), int(mentions.Load())
	return result, err
}

func readDocuments(path string) ([]document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var documents []document
	for decoder := json.NewDecoder(file); decoder.More(); {
		var d document
		if err := decoder.Decode(&d); err != nil {
			return nil, fmt.Errorf("document %d of %s: %w", len(documents)+1, path, err)
		}
		documents = append(documents, d)
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s holds no documents", path)
	}
	return documents, nil
}

// link returns the number of mentions that the server finds in d.
func link(ctx context.Context, base string, d document) (int, error) {
	request, err := json.Marshal(map[string][]document{"documents": {d}})
	if err != nil {
		return 0, err
	}
	answer, err := call(ctx, http.MethodPost, base+"/v1/link", request)
	if err != nil {
		return 0, err
	}
	var response struct {
		Documents []struct{ Mentions []struct{} }
	}
	if err := json.Unmarshal(answer, &response); err != nil || len(response.Documents) != 1 {
		return 0, fmt.Errorf("the answer is not one document: %.200q", answer)
	}
	return len(response.Documents[0].Mentions), nil
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1 << 10}}

func call(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.200s", response.Status, answer)
	}
	return answer, err
}
