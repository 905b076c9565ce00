package api

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/router"
)

type grpcFace struct {
	rpc.UnimplementedLinkerServer
	*service
}

func (g grpcFace) Link(ctx context.Context, request *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	release, err := g.admit()
	if err != nil {
		return nil, err
	}
	defer release()
	if _, known := rpc.OffsetUnit_name[int32(request.GetOffsets())]; !known {
		return nil, status.Errorf(codes.InvalidArgument, "offsets is %d, which is not an OffsetUnit", request.GetOffsets())
	}
	documents := make([]router.Document, len(request.GetDocuments()))
	for i, d := range request.GetDocuments() {
		documents[i] = fromProto(d)
	}
	linked, err := g.pipeline.LinkAll(ctx, documents, router.Options{
		Threshold: request.Threshold, Offsets: router.Unit(request.GetOffsets()),
		Candidates: int(request.GetCandidates()), NIL: request.GetNil(), DetectOnly: request.GetDetectOnly(),
	})
	if err != nil {
		return nil, status.Error(codeOf(err), err.Error())
	}
	response := &rpc.LinkResponse{Revision: g.pipeline.Revision()}
	for _, d := range linked {
		response.Documents = append(response.Documents, toProto(d))
	}
	return response, nil
}

func fromProto(d *rpc.Document) router.Document {
	document := router.Document{ID: d.GetId(), Text: d.GetText(), Lang: d.GetLang()}
	if d.GetGiven() != nil {
		document.Mentions = []router.GivenMention{}
	}
	for _, m := range d.GetGiven().GetMentions() {
		document.Mentions = append(document.Mentions, router.GivenMention{Start: int(m.GetStart()), End: int(m.GetEnd()), Type: m.GetType(), Candidates: m.GetCandidates()})
	}
	return document
}

func toProto(d router.Linked) *rpc.LinkedDocument {
	document := &rpc.LinkedDocument{Id: d.ID, Degraded: d.Degraded}
	for _, m := range d.Mentions {
		mention := &rpc.Mention{
			Start: int32(m.Start), End: int32(m.End), Text: m.Text, Entity: m.Entity, Label: m.Label,
			Score: m.Score, MentionScore: m.MentionScore, Sources: m.Sources,
		}
		for _, c := range m.Candidates {
			mention.Candidates = append(mention.Candidates, &rpc.Candidate{Entity: c.Entity, Label: c.Label, Score: c.Score, Sources: c.Sources})
		}
		document.Mentions = append(document.Mentions, mention)
	}
	return document
}
