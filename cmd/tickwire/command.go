package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// command is one job of the program. Each registers itself from its own file.
type command struct {
	name    string // one word, or a group and a word, as in "sim arena"
	args    string // the positional arguments, for the usage line
	summary string
	example string
	run     func(context.Context, *invocation) error
}

var commands []*command

func register(c *command) { commands = append(commands, c) }

// findCommand returns the command with the longest name that args start with.
func findCommand(args []string) (found *command, rest []string) {
	longest := 0
	for _, c := range commands {
		words := strings.Fields(c.name)
		if n := len(words); n > longest && n <= len(args) && slices.Equal(words, args[:n]) {
			found, longest = c, n
		}
	}
	return found, args[longest:]
}

func commandsUnder(prefix string) []*command {
	under := slices.DeleteFunc(slices.Clone(commands), func(c *command) bool {
		return !strings.HasPrefix(c.name, prefix)
	})
	slices.SortFunc(under, func(a, b *command) int { return strings.Compare(a.name, b.name) })
	return under
}

func listCommands(w io.Writer, prefix string) {
	fmt.Fprint(w, "Usage: tickwire COMMAND [flags]\n\nCommands:\n")
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	listed := commandsUnder(prefix)
	for _, c := range listed {
		fmt.Fprintf(table, "  %s\t%s\n", strings.TrimSpace(c.name+" "+c.args), c.summary)
	}
	_ = table.Flush()
	if len(listed) > 0 {
		fmt.Fprintf(w, "\nExample:\n  %s\n", listed[0].example)
	}
}
