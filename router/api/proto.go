package api

import (
	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// each converts a list. An empty one becomes nil.
func each[From, To any](list []From, convert func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// present makes a list that JSON writes as [], and not as null.
func present[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func requestToProto(documents []router.Document, o router.Options) *rpc.LinkRequest {
	return &rpc.LinkRequest{
		Documents: each(documents, documentToProto), Threshold: o.Threshold, Offsets: rpc.OffsetUnit(o.Offsets), Candidates: int32(o.Candidates),
		Nil: o.NIL, DetectOnly: o.DetectOnly, Types: o.Types, Partial: o.Partial, BareNames: o.BareNames,
	}
}

func requestFromProto(r *rpc.LinkRequest) ([]router.Document, router.Options, error) {
	if _, known := rpc.OffsetUnit_name[int32(r.GetOffsets())]; !known {
		return nil, router.Options{}, fault.Input("offsets is %d, which is not an OffsetUnit", r.GetOffsets())
	}
	return each(r.GetDocuments(), documentFromProto), router.Options{
		Threshold: r.Threshold, Offsets: router.Unit(r.GetOffsets()), Candidates: int(r.GetCandidates()),
		NIL: r.GetNil(), DetectOnly: r.GetDetectOnly(), Types: r.GetTypes(), Partial: r.GetPartial(), BareNames: r.GetBareNames(),
	}, nil
}

func documentToProto(d router.Document) *rpc.Document {
	document := &rpc.Document{Id: d.ID, Text: d.Text, Lang: d.Lang}
	if d.Mentions != nil {
		document.Given = &rpc.GivenMentions{Mentions: each(d.Mentions, func(m router.GivenMention) *rpc.GivenMention {
			return &rpc.GivenMention{
				Start: int32(m.Start), End: int32(m.End), Type: m.Type,
				Candidates: m.Candidates, NoCandidates: m.Candidates != nil && len(m.Candidates) == 0,
			}
		})}
	}
	return document
}

func documentFromProto(d *rpc.Document) router.Document {
	document := router.Document{ID: d.GetId(), Text: d.GetText(), Lang: d.GetLang()}
	if d.GetGiven() != nil {
		document.Mentions = present(each(d.GetGiven().GetMentions(), func(m *rpc.GivenMention) router.GivenMention {
			given := router.GivenMention{Start: int(m.GetStart()), End: int(m.GetEnd()), Type: m.GetType(), Candidates: m.GetCandidates()}
			if m.GetNoCandidates() {
				given.Candidates = []string{}
			}
			return given
		}))
	}
	return document
}

func answerToProto(a Answer) *rpc.LinkResponse {
	return &rpc.LinkResponse{
		Revision: a.Revision, Threshold: a.Threshold, Documents: each(a.Documents, linkedToProto),
		MissingShards: each(a.MissingShards, func(shard int) int32 { return int32(shard) }),
	}
}

func answerFromProto(r *rpc.LinkResponse) Answer {
	return Answer{
		Revision: r.GetRevision(), Threshold: r.GetThreshold(), Documents: present(each(r.GetDocuments(), linkedFromProto)),
		MissingShards: each(r.GetMissingShards(), func(shard int32) int { return int(shard) }),
	}
}

func linkedToProto(d router.Linked) *rpc.LinkedDocument {
	return &rpc.LinkedDocument{Id: d.ID, Degraded: d.Degraded, Mentions: each(d.Mentions, func(m router.Link) *rpc.Mention {
		return &rpc.Mention{
			Start: int32(m.Start), End: int32(m.End), Text: m.Text, Score: m.Score, MentionScore: m.MentionScore, Sources: m.Sources,
			Entity: m.Entity, Label: m.Label, Types: m.Types, Url: m.URL, Title: m.Title, Popularity: m.Popularity,
			Candidates: each(m.Candidates, candidateToProto),
		}
	})}
}

func linkedFromProto(d *rpc.LinkedDocument) router.Linked {
	return router.Linked{ID: d.GetId(), Degraded: d.GetDegraded(), Mentions: present(each(d.GetMentions(), func(m *rpc.Mention) router.Link {
		return router.Link{
			Start: int(m.GetStart()), End: int(m.GetEnd()), Text: m.GetText(), Score: m.GetScore(), MentionScore: m.GetMentionScore(), Sources: m.GetSources(),
			Entity: m.Entity, Label: m.GetLabel(), Types: m.GetTypes(), URL: m.GetUrl(), Title: m.GetTitle(), Popularity: m.GetPopularity(),
			Candidates: each(m.GetCandidates(), candidateFromProto),
		}
	}))}
}

func candidateToProto(c router.Candidate) *rpc.Candidate {
	return &rpc.Candidate{Entity: c.Entity, Label: c.Label, Score: c.Score, Sources: c.Sources, Description: c.Description, Types: c.Types, Url: c.URL}
}

func candidateFromProto(c *rpc.Candidate) router.Candidate {
	return router.Candidate{
		Entity: c.GetEntity(), Label: c.GetLabel(), Score: c.GetScore(), Sources: present(c.GetSources()),
		Description: c.GetDescription(), Types: c.GetTypes(), URL: c.GetUrl(),
	}
}
