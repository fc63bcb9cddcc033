package bind

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// target is a system that a native library can be built for.
type target struct {
	system
	// plugins is the library's folder under Plugins, which Unity reads its platform from.
	plugins string
	// cross is the usual C compiler for it on another system.
	cross string
}

type system struct {
	file, mode, linkFlags string
	// install says how to get a compiler on the system itself, and installCross on another.
	install, installCross string
}

var (
	linux = system{"lib%s.so", "c-shared", "-extldflags=-Wl,-soname,FILE",
		`gcc, as with "apt install build-essential"`, `a cross compiler, such as Debian's gcc-aarch64-linux-gnu, or Zig and pass --cc "zig cc -target x86_64-linux-gnu"`}
	windows = system{"%s.dll", "c-shared", "",
		"MinGW-w64, as from MSYS2, and put its gcc on the PATH", "MinGW-w64, such as Debian's gcc-mingw-w64-x86-64 or Homebrew's mingw-w64"}
	macOS = system{"lib%s.dylib", "c-shared", "-extldflags=-Wl,-install_name,@rpath/FILE",
		`Xcode's tools with "xcode-select --install"`, "Xcode, on a Mac"}
	// Google Play asks for libraries that suit 16 KB pages.
	android = system{"lib%s.so", "c-shared", "-extldflags=-Wl,-soname,FILE,-z,max-page-size=16384",
		"", "the Android NDK, and set ANDROID_NDK_HOME to its folder"}
	iOS = system{"lib%s.a", "c-archive", "", "", "Xcode, on a Mac"}
)

var targets = map[string]target{
	"linux/amd64":   {linux, "x86_64", "x86_64-linux-gnu-gcc"},
	"linux/arm64":   {linux, "arm64", "aarch64-linux-gnu-gcc"},
	"windows/amd64": {windows, "x86_64", "x86_64-w64-mingw32-gcc"},
	"windows/arm64": {windows, "arm64", "aarch64-w64-mingw32-clang"},
	"darwin/amd64":  {macOS, "x86_64", "xcrun --sdk macosx clang -arch x86_64"},
	"darwin/arm64":  {macOS, "arm64", "xcrun --sdk macosx clang -arch arm64"},
	"android/arm64": {android, "Android/arm64-v8a", "aarch64-linux-android24-clang"},
	"android/amd64": {android, "Android/x86_64", "x86_64-linux-android24-clang"},
	"ios/arm64":     {iOS, "iOS", "xcrun --sdk iphoneos clang -arch arm64 -miphoneos-version-min=13.0"},
}

const thisMachine = runtime.GOOS + "/" + runtime.GOARCH

func findTarget(name string) (target, error) {
	t, ok := targets[cmp.Or(name, thisMachine)]
	if !ok {
		return t, fmt.Errorf("there is no native library for %s; the targets are %s, and consoles are not supported",
			cmp.Or(name, thisMachine), strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
	}
	return t, nil
}

// toolchain is a target, with the go command's environment for it.
type toolchain struct {
	target
	name string
	env  []string
}

func (b *builder) findToolchain() (*toolchain, error) {
	name := cmp.Or(b.Target, thisMachine)
	t, err := findTarget(name)
	if err != nil {
		return nil, err
	}
	cc, install := t.cross, t.installCross
	switch {
	case b.CC != "":
		cc = b.CC
	case name == thisMachine:
		install = t.install
		if cc, err = b.goCommand(nil, "env", "CC"); err != nil {
			return nil, err
		}
	case t.system == android && os.Getenv("ANDROID_NDK_HOME") != "":
		found, _ := filepath.Glob(filepath.Join(os.Getenv("ANDROID_NDK_HOME"), "toolchains", "llvm", "prebuilt", "*", "bin"))
		if len(found) > 0 {
			cc = `"` + filepath.Join(found[0], cc) + `"`
		}
	}
	if _, err := exec.LookPath(programOf(cc)); err != nil {
		return nil, fmt.Errorf("a library for %s needs a C compiler, and %s was not found; install %s, or name another with --cc", name, programOf(cc), install)
	}
	goos, goarch, _ := strings.Cut(name, "/")
	return &toolchain{t, name, []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=1", "CC=" + cc}}, nil
}

// programOf returns the first word of a command, which may be in quotes.
func programOf(command string) string {
	end := " "
	if command = strings.TrimSpace(command); strings.HasPrefix(command, `"`) || strings.HasPrefix(command, "'") {
		end, command = command[:1], command[1:]
	}
	program, _, _ := strings.Cut(command, end)
	return program
}
