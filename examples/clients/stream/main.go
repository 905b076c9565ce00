// Stream links each line of its standard input over one gRPC stream.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/linkfleet/linkfleet/api/rpc"
)

func main() {
	if err := run(cmp.Or(os.Getenv("LINKFLEET_GRPC"), "localhost:9090"), os.Getenv("LINKFLEET_TOKEN")); err != nil {
		log.Fatal(err)
	}
}

func run(address, token string) error {
	// For a server with TLS, use credentials.NewTLS.
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer connection.Close()
	stream, err := rpc.NewLinkerClient(connection).LinkStream(metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+token))
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		// If the server has ended the stream, Recv says why.
		if err := stream.Send(&rpc.LinkRequest{Documents: []*rpc.Document{{Text: lines.Text()}}}); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, mention := range response.GetDocuments()[0].GetMentions() {
			fmt.Printf("%s\t%s\t%v\n", mention.GetText(), mention.GetEntity(), mention.GetScore())
		}
	}
	return errors.Join(lines.Err(), stream.CloseSend())
}
