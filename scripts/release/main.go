// Command release builds the archives of a release. Run it in the module's root:
//
//	go run ./scripts/release --version v1.0.0
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	platforms   = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	versionForm = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[\w.-]+)?$`)
)

func main() {
	version := flag.String("version", "", "the release's `version`, such as v1.0.0")
	list := flag.String("platforms", strings.Join(platforms, ","), "the `platforms` to build for")
	out := flag.String("out", "dist", "the `folder` to write to")
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := release(ctx, *version, strings.Split(*list, ","), *out); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(ctx context.Context, version string, targets []string, out string) error {
	if !versionForm.MatchString(version) {
		return fmt.Errorf("--version is %q; give one such as v1.0.0", version)
	}
	for _, target := range targets {
		if !slices.Contains(platforms, target) {
			return fmt.Errorf("there is no platform %q; choose from %s", target, strings.Join(platforms, ", "))
		}
	}
	if _, err := os.Stat("cmd/tickwire"); err != nil {
		return errors.New("run this in the root of a clone")
	}
	stage, err := os.MkdirTemp("", "tickwire-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	// The pages' builds inherit this too. It keeps the builder's folders out of the files.
	if err := errors.Join(os.Setenv("GOFLAGS", "-trimpath -buildvcs=false"), os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	shared, modified, err := sharedFiles(ctx, stage)
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, target := range targets {
		log.Print("building ", target)
		goos, goarch, _ := strings.Cut(target, "/")
		own, err := platformFiles(ctx, stage, version, goos, goarch)
		if err != nil {
			return err
		}
		folder := fmt.Sprintf("tickwire-%s-%s-%s", version, goos, goarch)
		name, pack := folder+".tar.gz", packTar
		if goos == "windows" {
			name, pack = folder+".zip", packZip
		}
		archive, err := pack(folder, append(own, shared...), modified)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o644)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// output runs a program with more variables in its environment.
func output(ctx context.Context, env []string, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
