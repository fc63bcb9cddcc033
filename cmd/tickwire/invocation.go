package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"
)

// invocation is one run of a command: its flags, its output and its log.
type invocation struct {
	flags          *flag.FlagSet
	stdout, stderr io.Writer
	log            *slog.Logger

	cmd  *command
	args []string
	// checks run once the flags are read.
	checks []func() error
}

func newInvocation(cmd *command, args []string, stdout, stderr io.Writer) *invocation {
	flags := flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	log := slog.New(slog.NewTextHandler(stderr, nil))
	return &invocation{flags: flags, stdout: stdout, stderr: stderr, log: log, cmd: cmd, args: args}
}

// usageError is a mistake in the command line, which exits with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// parse reads the flags, wherever they stand, and returns between least and most
// positional arguments. A negative most means any number.
func (in *invocation) parse(least, most int) ([]string, error) {
	var positional []string
	for rest := in.args; ; rest = in.flags.Args()[1:] {
		if err := in.flags.Parse(rest); errors.Is(err, flag.ErrHelp) {
			in.printHelp()
			return nil, err
		} else if err != nil {
			return nil, usageError{err}
		}
		if in.flags.NArg() == 0 {
			break
		}
		positional = append(positional, in.flags.Arg(0))
	}
	switch {
	case len(positional) < least:
		return nil, usagef("missing %s", in.cmd.args)
	case most >= 0 && len(positional) > most:
		return nil, usagef("unexpected argument %q", positional[most])
	}
	for _, check := range in.checks {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return positional, nil
}

// given reports whether the command line named a flag.
func (in *invocation) given(name string) (found bool) {
	in.flags.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}

func (in *invocation) printHelp() {
	usage := strings.TrimSpace(in.cmd.name + " " + in.cmd.args)
	fmt.Fprintf(in.stdout, "Usage: tickwire %s [flags]\n\n%s\n\nFlags:\n", usage, in.cmd.summary)
	table := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	in.flags.VisitAll(func(f *flag.Flag) {
		value, text := flag.UnquoteUsage(f)
		if d := f.DefValue; d != "" && d != "false" && d != "0" && d != "0s" {
			text += " (default " + d + ")"
		}
		fmt.Fprintf(table, "  --%s %s\t%s\n", f.Name, strings.ToUpper(value), text)
	})
	_ = table.Flush()
	fmt.Fprintf(in.stdout, "\nExample:\n  %s\n", in.cmd.example)
}

// span is a flag's default, and the values that it may take.
type span struct{ usual, least, most int }

// intFlag declares a flag that parse refuses outside its span.
func (in *invocation) intFlag(value *int, name string, s span, usage string) {
	in.flags.IntVar(value, name, s.usual, usage)
	in.checks = append(in.checks, func() error {
		if *value < s.least || *value > s.most {
			return usagef("--%s is %d; it must be from %d to %d", name, *value, s.least, s.most)
		}
		return nil
	})
}

// jsonFlag declares --json.
func (in *invocation) jsonFlag() *bool {
	return in.flags.Bool("json", false, "print one JSON object instead of a table")
}

// report prints a struct as one JSON object, or as a table of its JSON keys.
func (in *invocation) report(result any, asJSON bool) error {
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if asJSON {
		_, err = fmt.Fprintf(in.stdout, "%s\n", encoded)
		return err
	}
	fields := json.NewDecoder(strings.NewReader(string(encoded)))
	if _, err := fields.Token(); err != nil {
		return err
	}
	table := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	for fields.More() {
		key, err := fields.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := fields.Decode(&value); err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", strings.ReplaceAll(fmt.Sprint(key), "_", " "), value)
	}
	return table.Flush()
}
