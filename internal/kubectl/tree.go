package kubectl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/linkfleet/linkfleet/internal/inert"
)

type node struct {
	text     string
	children []*node
}

func entityCell(id string) string { return inert.Line(cmp.Or(id, "-")) }

func (n *node) add(format string, args ...any) *node {
	child := &node{text: inert.Line(fmt.Sprintf(format, args...))}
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
