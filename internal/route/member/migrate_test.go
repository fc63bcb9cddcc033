package member_test

import (
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

var seeds = flag.Uint64("seeds", 1, "how many seeds each test of migration runs")

func eachSeed(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range *seeds {
		t.Run("", func(t *testing.T) { test(t, seed) })
	}
}

var gatherings = []struct {
	name    string
	friends int
	network sim.MatchConfig
}{{"five", 5, sim.MatchConfig{}}, {"two", 2, sim.MatchConfig{}}, {"no relay", 4, sim.MatchConfig{NoRelay: true}}}

func TestAHostThatLeavesHandsTheRoomOver(t *testing.T) {
	for _, c := range gatherings {
		t.Run(c.name, func(t *testing.T) {
			eachSeed(t, func(t *testing.T, seed uint64) {
				p := newParty(t, seed, c.network).gather(c.friends)
				old, rest := p.host(), p.others(p.host())
				before, oldID := p.entities(rest), old.client.ID()
				old.Close()
				p.settle(rest)
				t.Log("outage", worstOutage(rest))
				roomtest.AtMost(t, "outage", worstOutage(rest), 500*time.Millisecond)
				if len(p.restores) != 1 || p.restores[0].WentBack || p.lost != 0 || p.closes != 0 {
					t.Errorf("the room heard %v, lost %d ticks, and closed %d times", p.restores, p.lost, p.closes)
				}
				if !slices.Equal(p.entities(rest), before) || p.room().Peer(oldID) != nil || !errors.Is(old.client.Err(), tickwire.ErrShutdown) {
					t.Errorf("ids were %v and are %v; the old host's client says %v", before, p.entities(rest), old.client.Err())
				}
				for _, f := range rest {
					roomtest.Equal(t, "admin", p.room().Peer(f.client.ID()).Roles().Has(token.Admin), f == p.host())
				}
			})
		})
	}
}

func TestAHandoverNeedsNoPauseBetweenRecords(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		p := newParty(t, seed, sim.MatchConfig{Net: netsim.MustParse("rtt=350ms")}).gather(2)
		p.friends[0].Close()
		p.within(2500*time.Millisecond, "the handover", func() bool { return len(p.restores) > 0 })
		roomtest.Equal(t, "went back", p.restores[0].WentBack, false)
	})
}

func TestAGuestTakesOverFromAHostThatCrashes(t *testing.T) {
	for _, c := range gatherings {
		t.Run(c.name, func(t *testing.T) {
			eachSeed(t, func(t *testing.T, seed uint64) {
				p := newParty(t, seed, c.network).gather(c.friends)
				old, rest := p.host(), p.others(p.host())
				before := p.entities(p.friends)
				old.Kill()
				p.settle(rest)
				t.Log("outage", worstOutage(rest), "lost", p.lost)
				roomtest.AtMost(t, "outage", worstOutage(rest), 2500*time.Millisecond)
				if len(p.restores) != 1 || !p.restores[0].WentBack || p.lost > 60 {
					t.Errorf("the room heard %v, and lost %d ticks", p.restores, p.lost)
				}

				// The old host starts its game again, and a stranger comes too.
				back, stranger := p.add(sim.PeerConfig{Identity: old.identity}, true), p.add(sim.PeerConfig{}, true)
				p.settle(append(rest, back, stranger))
				if now := p.entities(append([]*friend{back}, rest...)); !slices.Equal(now, before) {
					t.Errorf("ids were %v and are %v", before, now)
				}
			})
		})
	}
}

func TestARoomOutlivesAllWhoWereInIt(t *testing.T) {
	for _, network := range []sim.MatchConfig{{}, {NoRelay: true}} {
		eachSeed(t, func(t *testing.T, seed uint64) {
			p := newParty(t, seed, network).gather(4)
			var gone []*friend
			for i := range 5 {
				if gone = append(gone, p.host()); i%2 == 0 {
					p.host().Kill()
				} else {
					p.host().Close()
				}
				p.within(5*time.Second, "the next host", func() bool { return len(p.restores) > i })
				p.add(sim.PeerConfig{}, true)
				p.awaitStandbys(2)
			}
			p.settle(p.others(gone...))
		})
	}
}

func TestAHostThatIsCutOffStopsAndComesBackAsAGuest(t *testing.T) {
	for _, friends := range []int{2, 4} {
		eachSeed(t, func(t *testing.T, seed uint64) {
			p := newParty(t, seed, sim.MatchConfig{}).gather(friends)
			old, before := p.host(), p.entities(p.friends)
			ticks := old.ticks
			p.isolate(old, "loss=100%")
			var receipts []error
			p.Buy.Call(old.client, 7, func(_ uint32, err error) { receipts = append(receipts, err) })
			p.Run(6 * time.Second)
			if old.ticks-ticks > 60 || len(p.bank.Tries)+len(receipts) > 0 || p.host() == old {
				t.Fatalf("the old host ran %d ticks, and made a purchase durable: %v, %v", old.ticks-ticks, p.bank.Tries, receipts)
			}
			p.isolate(old, "")
			p.settle(p.friends)
			if !slices.Equal(p.entities(p.friends), before) || old.Hosted() != nil || p.closes != 0 {
				t.Errorf("ids were %v and are %v, after %d closes", before, p.entities(p.friends), p.closes)
			}
			if !slices.Equal(receipts, []error{nil}) || p.Tills.Get(p.room()).Sold[7] != 1 {
				t.Errorf("the purchase gave %v, and sold %v", receipts, p.Tills.Get(p.room()).Sold)
			}

			// It can host again.
			var gone []*friend
			for p.host() != old {
				p.awaitStandbys(min(len(p.friends)-len(gone)-1, 2))
				gone = append(gone, p.host())
				p.host().Close()
				p.Run(2 * time.Second)
			}
			p.settle(p.others(gone...))
		})
	}
}

func TestAHostThatStaysCutOffFails(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{}).gather(3)
	old := p.host()
	p.isolate(old, "loss=100%")
	p.within(20300*time.Millisecond, "the old room to stop", func() bool { return old.Hosted() == nil })
	p.settle(p.others(old))
	if !errors.Is(old.client.Err(), tickwire.ErrTimeout) || p.closes != 0 {
		t.Errorf("its client says %v, after %d closes", old.client.Err(), p.closes)
	}
}

func TestALossyLinkToAStandbyHoldsNoTickUp(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{Net: netsim.MustParse("rtt=100ms,jitter=10ms,loss=10%")}).gather(3)
	p.Run(40 * time.Second)
	roomtest.AtMost(t, "the host's own wait for a snapshot", p.host().outage, 35*time.Millisecond)
}

func TestARoomPlaysOnWhenAStandbyFails(t *testing.T) {
	for name, c := range map[string]struct {
		fail  func(*party, *friend)
		stall time.Duration
	}{
		"leaves":  {func(_ *party, f *friend) { f.client.Close() }, 200 * time.Millisecond},
		"crashes": {func(_ *party, f *friend) { f.Kill() }, time.Second},
		"is slow": {func(p *party, f *friend) { p.isolate(f, "rtt=900ms") }, time.Second},
		"is kicked": {func(p *party, f *friend) {
			p.room().Peer(f.client.ID()).Kick("bye")
		}, 400 * time.Millisecond},
	} {
		for _, g := range gatherings {
			if name == "is slow" && g.network.NoRelay {
				continue
			}
			t.Run(name+", "+g.name, func(t *testing.T) {
				eachSeed(t, func(t *testing.T, seed uint64) {
					p := newParty(t, seed, g.network).gather(g.friends)
					host, standby := p.host(), p.standbys()[0]
					ticks, start := host.ticks, p.Now()
					standby.quiet = true
					c.fail(p, standby)
					p.settle(p.others(standby))
					stall := p.Now() - start - time.Duration(host.ticks-ticks)*time.Second/60
					t.Log("outage", host.outage, "stall", stall)
					roomtest.AtMost(t, "the stall", host.outage, c.stall)
					if standby.Standby() || p.host() != host || len(p.restores) > 0 {
						t.Fatalf("it is still a standby, or the room moved: %v", p.restores)
					}
					p.awaitStandbys(min(g.friends-2, 2))
				})
			})
		}
	}
}

func TestARoomPlaysOnWhenItKicksAllItsStandbysAtOnce(t *testing.T) {
	for _, c := range gatherings {
		t.Run(c.name, func(t *testing.T) {
			p := newParty(t, 1, c.network).gather(c.friends)
			kicked := p.standbys()
			for _, f := range kicked {
				p.room().Peer(f.client.ID()).Kick("")
			}
			p.settle(p.others(kicked...))
			roomtest.AtMost(t, "outage", worstOutage(p.others(kicked...)), 300*time.Millisecond)
			for _, f := range kicked {
				if !errors.Is(f.client.Err(), tickwire.ErrKicked) {
					t.Errorf("a standby ended with %v", f.client.Err())
				}
			}
		})
	}
}

func TestARoomWaitsForAllItsStandbysThroughARestartOfTheRelay(t *testing.T) {
	for _, outage := range []time.Duration{3 * time.Second, 12 * time.Second} {
		eachSeed(t, func(t *testing.T, seed uint64) {
			p := newParty(t, seed, sim.MatchConfig{}).gather(4)
			lost := p.standbys()
			for _, f := range lost {
				p.isolate(f, "loss=100%")
			}
			p.RestartRelays()
			p.Run(outage)
			for _, f := range lost {
				p.isolate(f, "")
			}
			p.Run(5 * time.Second)
			p.settle(p.friends)
		})
	}
}

func TestAHostPlaysOnWithoutItsRelayAndItsOnlyStandby(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{}).gather(2)
	p.StopRelays()
	p.Run(7 * time.Second)
	p.friends[1].Kill()
	p.settle(p.friends[:1])
}

func TestWithNoTieBreakerAStandbyNeverTakesOver(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{NoRelay: true}).gather(2)
	host, guest := p.friends[0], p.friends[1]
	p.SetLink(host.Peer, guest.Peer, netsim.MustParse("loss=100%"))
	p.settle(p.friends[:1])
	p.SetLink(host.Peer, guest.Peer, netsim.Spec{})
	p.settle(p.friends)
	roomtest.Equal(t, "the guest's ticks", guest.ticks, 0)
	p.awaitStandbys(1)
}

func TestTheSuccessorMayDieAtAnyMomentOfAHandover(t *testing.T) {
	for delay := time.Duration(0); delay < 700*time.Millisecond; delay += 100 * time.Millisecond {
		eachSeed(t, func(t *testing.T, seed uint64) {
			p := newParty(t, seed, sim.MatchConfig{})
			p.migration.Standbys = 3
			p.gather(2)
			old, heir := p.friends[0], p.friends[1]
			for range 2 {
				p.add(sim.PeerConfig{}, true)
			}
			p.awaitStandbys(3)
			old.Close()
			p.Run(delay)
			heir.Kill()
			p.Run(2 * time.Second)
			p.settle(p.others(old, heir))
			if last := p.restores[len(p.restores)-1]; heir.ticks > 0 && !last.WentBack {
				t.Errorf("after %v: the heir ran %d ticks, and the room heard %v", delay, heir.ticks, p.restores)
			}
		})
	}
}

func TestBrowsersHostAndStandBy(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		p := newParty(t, seed, sim.MatchConfig{RelayNet: netsim.MustParse("rtt=40ms,loss=1%")})
		for range 3 {
			p.add(sim.PeerConfig{Browser: true}, true)
		}
		p.awaitStandbys(2)
		for _, f := range p.standbys() {
			f.Hide(3 * time.Second)
		}
		p.settle(p.friends)
		roomtest.AtMost(t, "the stall for hidden tabs", p.host().outage, 100*time.Millisecond)
		p.friends[0].Kill()
		p.settle(p.friends[1:])
		second := p.host()
		second.client.Close()
		p.settle(p.others(p.friends[0], second))
	})
}

func TestAGuestThatSleptThroughMigrationsFindsTheHost(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		p := newParty(t, seed, sim.MatchConfig{}).gather(2)
		sleeper := p.add(sim.PeerConfig{}, false)
		p.Run(3 * time.Second)
		sleeper.Suspend(10 * time.Second)
		p.friends[0].Close()
		p.Run(time.Second)
		last := p.add(sim.PeerConfig{}, true)
		p.awaitStandbys(1)
		p.friends[1].Close()
		p.Run(6 * time.Second)
		p.settle([]*friend{sleeper, last})
	})
}

func TestAGuestWhoHasTimedOutIsNotTakenForANewcomerByTheNextHost(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{})
	p.config.ResumeWindow = -1
	guest := p.gather(3).friends[2] // as a standby, it waits for a new host
	p.isolate(guest, "loss=100%")
	p.Run(6 * time.Second)
	p.isolate(guest, "")
	p.friends[0].Close()
	p.Run(8 * time.Second)
	if err := guest.client.Err(); !errors.Is(err, tickwire.ErrTimeout) {
		t.Errorf("the guest is %v, as peer %d: %v", guest.client.Status(), guest.client.ID(), err)
	}
}

func TestOnlyTrustedPlayersWhoHaveJoinedAreSentTheState(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{})
	var distrusted, loading *friend
	p.migration.Trust = func(player string) bool { return player != distrusted.Player() }
	p.add(sim.PeerConfig{}, true)
	distrusted, loading = p.add(sim.PeerConfig{}, true), p.add(sim.PeerConfig{}, true)
	plain := p.add(sim.PeerConfig{}, false)
	loading.Freeze(8 * time.Second)
	p.Run(7 * time.Second)
	if distrusted.opened+loading.opened > 0 || len(p.standbys()) > 0 {
		t.Fatalf("%d and %d rooms were opened", distrusted.opened, loading.opened)
	}
	p.awaitStandbys(1)
	p.friends[0].Kill()
	p.settle([]*friend{distrusted, loading, plain})
	roomtest.Equal(t, "rooms of the distrusted", distrusted.opened, 0)
}

func TestARoomWithNoSuccessorEndsWithItsHost(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{})
	host, plain := p.add(sim.PeerConfig{}, true), p.add(sim.PeerConfig{}, false)
	p.Run(3 * time.Second)
	host.Close()
	p.Run(time.Second)
	if !errors.Is(plain.client.Err(), tickwire.ErrShutdown) || p.closes != 1 {
		t.Errorf("the guest says %v, after %d closes", plain.client.Err(), p.closes)
	}
}

func TestAHostThatLeavesEarlyWaitsForASuccessor(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		p := newParty(t, seed, sim.MatchConfig{})
		host, guest := p.add(sim.PeerConfig{}, true), p.add(sim.PeerConfig{}, true)
		p.within(5*time.Second, "the guest to play", func() bool { return guest.client.Status() == tickwire.Playing })
		host.Close()
		p.settle(p.friends[1:])
	})
}

func TestNewcomersFollowAHandoverWheneverTheyCome(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, ahead := range []int{-1, 0, 1, 2, 3} {
			p := newParty(t, seed, sim.MatchConfig{}).gather(3)
			host := p.host()
			p.At(p.Now()+time.Duration(300+ahead*100)*time.Millisecond, host.Close)
			for range 6 {
				p.add(sim.PeerConfig{}, false)
				p.Run(70 * time.Millisecond)
			}
			p.Run(time.Second)
			p.settle(p.others(host))
		}
	})
}

func TestAGameThatClosesItsRoomEndsItForAll(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{}).gather(4)
	p.room().Close("the end")
	p.Run(5 * time.Second)
	for i, f := range p.friends {
		if !errors.Is(f.client.Err(), tickwire.ErrShutdown) || p.Host() != nil || p.closes != 1 {
			t.Errorf("friend %d says %v, after %d closes", i, f.client.Err(), p.closes)
		}
	}
}

func TestAHostThatIsCutOffMakesNothingDurableByClosingItsRoom(t *testing.T) {
	p := newParty(t, 1, sim.MatchConfig{}).gather(3)
	old, room := p.host(), p.room()
	p.isolate(old, "loss=100%")
	p.Charge.Start(room, roomtest.Order{Item: 7})
	p.Run(3 * time.Second)
	room.Close("it has frozen")
	p.isolate(old, "")
	p.settle(p.others(old))
	if len(p.bank.Tries) > 0 || p.closes != 0 || old.Hosted() != nil {
		t.Errorf("the room that was undone made the charges %v, and closed %d times", p.bank.Tries, p.closes)
	}
}

func TestTheLastWorkOfARoomIsDoneThoughItsHostLeavesAsItCloses(t *testing.T) {
	for delay := time.Duration(0); delay < 200*time.Millisecond; delay += 50 * time.Millisecond {
		p := newParty(t, 1, sim.MatchConfig{})
		p.setUp = func(_ *friend, room *tickwire.Room) {
			room.OnClose(func() { p.Charge.Start(room, roomtest.Order{Item: 7}) })
		}
		host, room := p.gather(3).host(), p.room()
		if delay > 0 {
			host.Close()
			p.Run(delay)
		}
		if host.Hosted() == nil {
			break
		}
		room.Close("the end")
		host.Close()
		p.Run(5 * time.Second)
		// A close that comes too late for the standbys is undone, as by a crash.
		undone := delay > 0 && p.Host() != nil && p.restores[0].WentBack
		if ended := p.Host() == nil && len(p.bank.Tries) == 1; !ended && (!undone || len(p.bank.Tries) > 0) {
			t.Errorf("after %v: the charges are %v, and the restores %v", delay, p.bank.Tries, p.restores)
		}
	}
}

func TestARoomThatClosesAsItsHostLeavesStaysClosed(t *testing.T) {
	t.Parallel()
	for delay := time.Duration(0); delay < 400*time.Millisecond; delay += 25 * time.Millisecond {
		p := newParty(t, 1, sim.MatchConfig{}).gather(2)
		old, heir := p.friends[0], p.friends[1]
		old.Close()
		if p.Run(delay); old.Hosted() == nil {
			continue
		}
		old.Hosted().Close("over")
		p.Run(3 * time.Second)
		if heir.ticks > 0 || p.closes != 1 || !errors.Is(heir.client.Err(), tickwire.ErrShutdown) {
			t.Errorf("after %v: the heir ran %d ticks, the room closed %d times, and the guest has %v", delay, heir.ticks, p.closes, heir.client.Err())
		}
	}
}
