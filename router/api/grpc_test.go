package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

func throughFleet(t *testing.T, linker Linker) Linker {
	t.Helper()
	server := grpc.NewServer()
	RegisterFleet(server, linker)
	return Remote(dial(t, server))
}

// fill sets every field, so that a new one fails the test until gRPC carries it.
func fill(v reflect.Value, counter *int) {
	*counter++
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, counter)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), counter)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), counter)
	case reflect.String:
		v.SetString(fmt.Sprint(*counter))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*counter).Convert(v.Type()))
	}
}

func TestProtobufCarriesEveryField(t *testing.T) {
	var want, got struct {
		Documents []router.Document
		Options   router.Options
		Answer    Answer
	}
	fill(reflect.ValueOf(&want).Elem(), new(0))
	want.Options.Offsets, want.Options.AsFound = router.UTF16, false // Only training asks for AsFound.
	var err error
	got.Documents, got.Options, err = requestFromProto(requestToProto(want.Documents, want.Options))
	if got.Answer = answerFromProto(answerToProto(want.Answer)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("error %v\n got %+v\nwant %+v", err, got, want)
	}
}

func TestARemoteLinkerAnswersAsALocalOne(t *testing.T) {
	local := realLinker(t)
	remote := throughFleet(t, local)
	for _, documents := range [][]router.Document{
		{},
		{{}, {ID: "b", Text: "🎉 Marie Curie left Warsaw."}, {Text: "Lima", Mentions: []router.GivenMention{}}},
		{{Text: "Paris", Mentions: []router.GivenMention{{End: 5}, {End: 5, Candidates: []string{}}, {End: 5, Candidates: []string{"paris of troy"}}}}},
	} {
		options := router.Options{Offsets: router.UTF16, Candidates: 2, NIL: true}
		want, err := local.Link(t.Context(), documents, options)
		must(t, err)
		if got, err := remote.Link(t.Context(), documents, options); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("error %v\n got %+v\nwant %+v", err, got, want)
		}
	}
	for _, bad := range []router.Document{{Text: "\xff"}, {Lang: "\xff"}, {Text: "Lima", Mentions: []router.GivenMention{{End: 1<<32 + 4}}}} {
		if _, err := remote.Link(t.Context(), []router.Document{bad}, router.Options{}); !fault.IsInput(err) {
			t.Errorf("%+v: error %v, want bad input", bad, err)
		}
	}
}

func TestKindsOfFailureSurviveEveryHop(t *testing.T) {
	down := status.Error(codes.Unavailable, "connection refused")
	for _, c := range []struct {
		err  error
		want kind
	}{
		{fault.Input("no"), badRequest},
		{fmt.Errorf("encoder: %w", context.DeadlineExceeded), timeout},
		{fmt.Errorf("encoder: %w", status.Error(codes.ResourceExhausted, "full")), overloaded},
		{fmt.Errorf("encoder: %w", down), unavailable},
		{router.ShardError{Shard: 1, Err: down}, missingShard},
		{errors.New("bug"), internal},
	} {
		failing := linkerFunc(func(context.Context, []router.Document, router.Options) (Answer, error) { return Answer{}, c.err })
		for _, linker := range []Linker{failing, throughFleet(t, failing)} {
			s := serve(t, linker, Access{})
			s.do("POST /v1/link", `{"documents":[]}`).wantProblem(t, c.want, "")
			if _, err := rpc.NewLinkerClient(s.connection).Link(t.Context(), &rpc.LinkRequest{}); status.Code(err) != c.want.code {
				t.Errorf("%v became %v", c.err, err)
			}
		}
	}
}

func TestAStreamAnswersInOrderUntilAnError(t *testing.T) {
	client := rpc.NewLinkerClient(serve(t, wholeText, Access{}).connection)
	for last, want := range map[rpc.OffsetUnit]codes.Code{0: codes.OK, 9: codes.InvalidArgument} {
		stream, err := client.LinkStream(t.Context())
		must(t, err)
		for _, id := range []string{"a", "b"} {
			must(t, stream.Send(&rpc.LinkRequest{Documents: []*rpc.Document{{Id: id}}}))
			if got, err := stream.Recv(); err != nil || got.GetDocuments()[0].GetId() != id {
				t.Fatalf("got %v, %v", got, err)
			}
		}
		must(t, stream.Send(&rpc.LinkRequest{Offsets: last}))
		must(t, stream.CloseSend())
		if _, err := stream.Recv(); status.Code(err) != want {
			t.Errorf("error %v, want %v", err, want)
		}
		if _, err := stream.Recv(); want == codes.OK && !errors.Is(err, io.EOF) {
			t.Errorf("the stream ended with %v", err)
		}
	}
}
