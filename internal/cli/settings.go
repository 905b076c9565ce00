package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/rank"
)

// pipelineFlags are the flags of every command that runs the pipeline.
type pipelineFlags struct {
	index    string
	settings router.Settings
}

// register adds the flags of a command whose workers are in its own process.
func (p *pipelineFlags) register(command *cobra.Command) {
	p.registerRouter(command)
	gpuFlag(command, &p.settings.GPU)
}

func (p *pipelineFlags) registerRouter(command *cobra.Command) {
	indexFlag(command, &p.index)
	flags := command.Flags()
	flags.Var(&p.settings.Sources, "sources",
		"the candidate sources to use, or with a minus those to leave out (default: all of "+new(candidates.All).String()+")")
	flags.Var(&p.settings.Services, "service",
		"an outside service to ask about unsure names, such as kind=searxng,url=https://searx.example/search; repeatable")
	flags.StringVar(&p.settings.Ranking, "ranking", rank.LearntRanking, "learnt, or votes for the number of sources times the cosine")
}

func (p *pipelineFlags) registerThreshold(command *cobra.Command) {
	command.Flags().Func("threshold", "the lowest `score` of a link, from 0 to 1 (default: the model's)", func(text string) error {
		threshold, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("give a number from 0 to 1, such as 0.5")
		}
		p.settings.Threshold = &threshold
		return router.CheckThreshold(&threshold)
	})
}

func (p *pipelineFlags) open(command *cobra.Command) (*router.Pipeline, error) {
	return router.OpenEmbedded(command.Context(), p.index, p.settings)
}
