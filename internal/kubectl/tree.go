package kubectl

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

type node struct {
	text     string
	children []*node
}

// inert keeps what is quoted from users' files from controlling the terminal.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func entityCell(id string) string { return inert(cmp.Or(id, "-")) }

func (n *node) add(format string, args ...any) *node {
	child := &node{text: inert(fmt.Sprintf(format, args...))}
	n.children = append(n.children, child)
	return child
}

func (n *node) render(out *strings.Builder, indent string) {
	out.WriteString(n.text + "\n")
	for i, child := range n.children {
		branch, below := "├─ ", "│  "
		if i == len(n.children)-1 {
			branch, below = "└─ ", "   "
		}
		out.WriteString(indent + branch)
		child.render(out, indent+below)
	}
}
