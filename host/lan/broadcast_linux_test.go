package lan

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

const roleVariable = "TICKWIRE_LAN_ROLE"

// TestBroadcast runs the defaults between two network namespaces, joined by one cable
// and to nothing else. It starts itself again inside each.
func TestBroadcast(t *testing.T) {
	cfg := Config{Game: "arena"}
	switch os.Getenv(roleVariable) {
	case "servers":
		go func() { _ = Announce(t.Context(), cfg, func() Listing { return Listing{Port: 1} }) }()
		t.Fatal(Announce(t.Context(), cfg, func() Listing { return Listing{Port: 2} }))
	case "seeker":
		testenv.Eventually(t, "both servers are found", func() bool {
			found, _ := Find(t.Context(), cfg)
			var addrs []string
			for _, server := range found {
				addrs = append(addrs, server.Addr.String())
			}
			slices.Sort(addrs)
			return slices.Equal(addrs, []string{"10.77.0.1:1", "10.77.0.1:2"})
		})
		return
	case "denied":
		if found, err := Find(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "Local Network") {
			t.Errorf("found %v, %v", found, err)
		}
		return
	case "offline":
		go func() { _ = Announce(t.Context(), cfg, func() Listing { return Listing{Port: 3} }) }()
		testenv.Eventually(t, "the server on this machine is found", func() bool {
			found, err := Find(t.Context(), cfg)
			return len(found) == 1 && err == nil
		})
		return
	}

	ip := testenv.Program(t, "ip")
	servers, seeker := fmt.Sprint("twlan-a", os.Getpid()), fmt.Sprint("twlan-b", os.Getpid())
	for _, name := range []string{servers, seeker} {
		if out, err := exec.Command(ip, "netns", "add", name).CombinedOutput(); err != nil {
			testenv.Missing(t, "the right to make network namespaces: "+string(out))
		}
		t.Cleanup(func() { _ = exec.Command(ip, "netns", "delete", name).Run() })
	}
	configure := func(lines ...string) {
		for _, line := range lines {
			if out, err := exec.Command(ip, strings.Fields(line)...).CombinedOutput(); err != nil {
				t.Fatalf("ip %s: %s", line, out)
			}
		}
	}
	configure("-n "+servers+" link add cable type veth peer name cable netns "+seeker,
		"-n "+servers+" addr add 10.77.0.1/24 dev cable", "-n "+servers+" link set cable up",
		"-n "+seeker+" addr add 10.77.0.2/24 dev cable", "-n "+seeker+" link set cable up", "-n "+seeker+" link set lo up")
	start := func(namespace, role string) *testenv.Process {
		cmd := exec.Command(ip, "netns", "exec", namespace, os.Args[0], "-test.run=^TestBroadcast$")
		cmd.Env = append(os.Environ(), roleVariable+"="+role)
		return testenv.StartCommand(t, cmd)
	}
	seek := func(role string) {
		if seeking := start(seeker, role); seeking.Wait() != 0 {
			t.Errorf("%s: %s", role, seeking.Stdout.String())
		}
	}
	start(servers, "servers")
	seek("seeker")
	// Sends now fail with EHOSTUNREACH, as on a Mac whose user has said no.
	configure("-n "+seeker+" route del broadcast 10.77.0.255 table local", "-n "+seeker+" route add unreachable 10.77.0.255")
	seek("denied")
	configure("-n " + seeker + " link del cable")
	seek("offline")
}
