package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/api/rpc"
)

// face links one document, and returns the number of its mentions.
type face func(context.Context, document) (int, error)

type timing struct {
	characters, mentions int
	seconds              float64
}

func (t timing) speed() float64 { return float64(t.characters) / t.seconds }

// usualClients are enough that no core waits for one.
func usualClients() int { return 4 * runtime.GOMAXPROCS(0) }

// send gives each document to a face once, in a request of its own.
func send(ctx context.Context, link face, documents []document, clients int) (timing, error) {
	var mentions atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	start := time.Now()
	for i, d := range documents {
		group.Go(func() error {
			found, err := link(ctx, d)
			if err != nil {
				return fmt.Errorf("document %d: %w", i+1, err)
			}
			mentions.Add(int64(found))
			return nil
		})
	}
	err := group.Wait()
	return timing{seconds: time.Since(start).Seconds(), characters: characters(documents), mentions: int(mentions.Load())}, err
}

type answer struct{ Mentions []struct{} }

func overHTTP(url string) face {
	return func(ctx context.Context, d document) (int, error) {
		request, err := json.Marshal(map[string][]document{"documents": {d}})
		if err != nil {
			return 0, err
		}
		body, err := call(ctx, http.MethodPost, url+"/v1/link", request)
		if err != nil {
			return 0, err
		}
		var response struct{ Documents []answer }
		if err := json.Unmarshal(body, &response); err != nil || len(response.Documents) != 1 {
			return 0, fmt.Errorf("the answer is not one document: %.200q", body)
		}
		return len(response.Documents[0].Mentions), nil
	}
}

func overGRPC(client rpc.LinkerClient) face {
	return func(ctx context.Context, d document) (int, error) {
		response, err := client.Link(ctx, &rpc.LinkRequest{Documents: []*rpc.Document{{Text: d.Text, Lang: d.Lang}}})
		if err != nil || len(response.GetDocuments()) != 1 {
			return 0, errors.Join(err, errors.New("the answer is not one document"))
		}
		return len(response.GetDocuments()[0].GetMentions()), nil
	}
}

// pipe writes documents to a running `linkfleet link`, and waits for its answers.
func pipe(in io.Writer, out *bufio.Reader, documents []document) (timing, error) {
	result, lines, written := timing{characters: characters(documents)}, jsonLines(documents), make(chan error, 1)
	start := time.Now()
	go func() {
		_, err := in.Write(lines)
		written <- err
	}()
	for range documents {
		line, err := out.ReadBytes('\n')
		var linked answer
		if err := errors.Join(err, json.Unmarshal(line, &linked)); err != nil {
			return timing{}, fmt.Errorf("reading what link wrote: %w", err)
		}
		result.mentions += len(linked.Mentions)
	}
	result.seconds = time.Since(start).Seconds()
	return result, <-written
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
