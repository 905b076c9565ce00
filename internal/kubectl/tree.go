package kubectl

import (
	"fmt"
	"strings"
	"unicode"
)

type node struct {
	text     string
	children []*node
}

func (n *node) add(format string, args ...any) *node {
	// Messages quote users' files, which must not control the terminal.
	text := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	child := &node{text: text}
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
