package docs

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/linkfleet/linkfleet/internal/cli"
	"github.com/linkfleet/linkfleet/internal/kubectl"
)

// calls returns the words of each command in a script. A word that is not plain text is "…".
func calls(script string) (all [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				text := word.Lit()
				if start, is := word.Parts[0].(*syntax.Lit); text == "" && is {
					text = start.Value + "…"
				} else if text == "" {
					text = "…"
				}
				words = append(words, text)
			}
			all = append(all, words)
		}
		return true
	})
	return all, nil
}

// check finds the command that some words call, which is nil unless it is one of ours, and checks its flags.
func check(words []string) (*cobra.Command, error) {
	var root *cobra.Command
	switch program := path.Base(words[0]); {
	case program == "linkfleet":
		root = cli.New()
	case program == "kubectl-linkfleet":
		root = kubectl.Command()
	case program == "kubectl" && len(words) > 1 && words[1] == "linkfleet":
		root, words = kubectl.Command(), words[1:]
	case program == "make":
		return nil, checkTargets(words[1:])
	default:
		return nil, nil
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	command, args, err := root.Find(words[1:])
	if err != nil {
		return nil, err
	}
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	// The values are not set, since many are placeholders.
	if err := command.Flags().ParseAll(args, func(*pflag.Flag, string) error { return nil }); err != nil {
		return nil, err
	}
	if rest := command.Flags().Args(); command.HasSubCommands() && len(rest) > 0 && command.ValidateArgs(rest) != nil {
		return nil, fmt.Errorf("%s has no command %q", command.CommandPath(), rest[0])
	}
	return command, nil
}

var targetName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

func checkTargets(args []string) error {
	paths, _ := filepath.Glob(filepath.Join(root, "hack/*.mk"))
	var rules []byte
	for _, path := range append(paths, filepath.Join(root, "Makefile")) {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		rules = append(append(rules, '\n'), text...)
	}
	for i, arg := range args {
		if isFolder := i > 0 && args[i-1] == "-C"; !isFolder && targetName.MatchString(arg) && !strings.Contains(string(rules), "\n"+arg+":") {
			return fmt.Errorf("make has no target %q", arg)
		}
	}
	return nil
}

// checkScript reports the faults of a script's commands, and returns the paths of those that are ours.
func checkScript(t *testing.T, place, script string) (called []string) {
	t.Helper()
	all, err := calls(script)
	if err != nil {
		t.Errorf("%s: %v", place, err)
	}
	for _, words := range all {
		if command, err := check(words); err != nil {
			t.Errorf("%s: `%s`: %v", place, strings.Join(words, " "), err)
		} else if command != nil {
			called = append(called, command.CommandPath())
		}
	}
	return called
}

func TestEveryCommandHasAnExampleThatCallsIt(t *testing.T) {
	for commands := []*cobra.Command{cli.New(), kubectl.Command()}; len(commands) > 0; commands = commands[1:] {
		command := commands[0]
		commands = append(commands, command.Commands()...)
		called := checkScript(t, "the example of "+command.CommandPath(), command.Example)
		if !command.HasSubCommands() && !command.Hidden && !slices.Contains(called, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
	}
}

func TestBashCompletesCommandsFlagsAndValues(t *testing.T) {
	for line, want := range map[string]string{
		"index ver": "verify", "link --thr": "--threshold", "link --format x": "xlsx", "index build --model b": "base",
	} {
		// The script is the real one. It needs one function of the package bash-completion.
		got := bash(t, t.TempDir(), `set +eu; source <(linkfleet completion bash)
			_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${words[cword]} prev=${words[cword-1]}; }
			COMP_WORDS=(linkfleet `+line+`); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); __start_linkfleet 2>/dev/null; echo "${COMPREPLY[@]}"`)
		if strings.TrimSpace(got) != want {
			t.Errorf("%q is completed to %q, want %q", line, got, want)
		}
	}
}

func TestTheCheckFindsMistakes(t *testing.T) {
	for _, line := range []string{"bin/linkfleet index biuld", "linkfleet link --indx x", "kubectl linkfleet statsu", "make tset"} {
		if _, err := check(strings.Fields(line)); err == nil {
			t.Errorf("%q passes", line)
		}
	}
}
