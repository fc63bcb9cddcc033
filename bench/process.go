package main

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const enet = "ENet"

//go:embed peers/enet.c
var enetSource string

// contender is a library, and the command that runs its driver.
type contender struct {
	name    string
	command []string
}

// contenders finds each named driver, and notes in the figures those that are missing.
func contenders(ctx context.Context, s settings, names []string, figures ...*figure) (found []contender, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if s.alone && name != ours {
			continue
		}
		for _, f := range figures {
			f.entry(name)
		}
		command := []string{self, driveCommand, name}
		var err error
		switch name {
		case enet:
			command = make([]string, 1)
			command[0], err = buildENet(ctx, s.peerDir)
		case colyseus:
			command, err = colyseusServer.install(ctx, s)
		}
		if err == nil {
			found = append(found, contender{name, command})
		} else if err := excuse(name, err, figures...); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func buildENet(ctx context.Context, dir string) (driver string, err error) {
	compile := func(source string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, "cc", append([]string{"-x", "c", "-"}, args...)...)
		cmd.Stdin = strings.NewReader(source)
		return cmd.CombinedOutput()
	}
	if _, err := compile("#include <enet/enet.h>", "-fsyntax-only"); err != nil {
		return "", fmt.Errorf("%w: install a C compiler and libenet-dev", errMissing)
	}
	if driver, err = filepath.Abs(filepath.Join(dir, "enet")); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if out, err := compile(enetSource, "-O2", "-o", driver, "-lenet"); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return driver, nil
}

// process is a running driver. After an error its methods do nothing.
type process struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	err error
}

func (c contender) start(ctx context.Context, args ...string) *process {
	p := &process{cmd: exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], args)...)}
	p.cmd.Stderr = os.Stderr
	var out io.Reader
	if p.in, p.err = p.cmd.StdinPipe(); p.err == nil {
		out, p.err = p.cmd.StdoutPipe()
	}
	if p.err == nil {
		p.out, p.err = bufio.NewReader(out), p.cmd.Start()
	}
	return p
}

func (p *process) line() (line string) {
	if p.err == nil {
		if line, p.err = p.out.ReadString('\n'); p.err != nil {
			p.err = fmt.Errorf("the driver ended early: %w", p.err)
		}
	}
	return line
}

// numbers reads a line of them, and returns at least one.
func (p *process) numbers() (numbers []float64) {
	for word := range strings.FieldsSeq(p.line()) {
		n, err := strconv.ParseFloat(word, 64)
		if numbers = append(numbers, n); err != nil {
			p.err = err
		}
	}
	if len(numbers) == 0 {
		return []float64{0}
	}
	return numbers
}

func (p *process) say(line string) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.in, line)
	}
}

func (p *process) ask(question string) float64 {
	p.say(question)
	return p.numbers()[0]
}

func (p *process) stop() {
	if p.cmd.Process != nil {
		_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	}
}
