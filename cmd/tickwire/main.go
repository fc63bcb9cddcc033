// Command tickwire runs the demos, simulators, services and tools of Tickwire.
// Run "tickwire help" for the list.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/tickwire/tickwire/internal/text"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	serveGoVet(os.Args[1:])
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal kills a command that is slow to drain.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	// Any command may print what a player, a peer or a file wrote.
	stdout, stderr = text.NewEscaper(stdout), text.NewEscaper(stderr)
	if len(args) == 0 {
		listCommands(stderr, "")
		return exitUsage
	}
	if args[0] == "help" || isHelpFlag(args[0]) {
		if len(args) == 1 {
			listCommands(stdout, "")
			return 0
		}
		args = append(args[1:len(args):len(args)], "--help")
	}
	cmd, rest := findCommand(args)
	if cmd == nil {
		return explainUnknown(args, stdout, stderr)
	}
	err := cmd.run(ctx, newInvocation(cmd, rest, stdout, stderr))
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintf(stderr, "tickwire %s: %v\n", cmd.name, err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "Run \"tickwire %s --help\" for usage.\n", cmd.name)
		return exitUsage
	}
	return exitFailure
}

func isHelpFlag(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

// explainUnknown lists the members of a group such as "sim", or every command.
func explainUnknown(args []string, stdout, stderr io.Writer) int {
	group := args[0] + " "
	switch {
	case len(commandsUnder(group)) == 0:
		fmt.Fprintf(stderr, "tickwire: there is no command %q\n\n", args[0])
		listCommands(stderr, "")
	case len(args) > 1 && isHelpFlag(args[1]):
		listCommands(stdout, group)
		return 0
	default:
		fmt.Fprintf(stderr, "tickwire %s: name one of these first\n\n", args[0])
		listCommands(stderr, group)
	}
	return exitUsage
}
