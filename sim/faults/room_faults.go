package faults

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// place is room for one person at a time. This file is what befalls them.
type place struct {
	room    *roomRun
	role    token.Role
	name    string
	config  tickwire.ClientConfig
	paths   sim.Path // of its latest process
	process *process // nil between two
	// parted is how the run last ended this person's visit, which a reload may be the first to hear.
	parted error
}

// fill brings in a new person.
func (pl *place) fill() {
	r := pl.room
	if r.closed {
		return
	}
	if pl.name = "player" + strconv.Itoa(r.people); r.game.Client != nil {
		pl.config = r.game.Client(r.run, r.people)
	}
	r.people++
	pl.parted = nil
	pl.start("join", nil, trouble{})
}

func (pl *place) refill() { pl.room.run.after(pl.room.run.dice.between(0, 6*time.Second), pl.fill) }

func (pl *place) start(how string, resume []byte, past trouble) {
	r, dice := pl.room, pl.room.run.dice
	p := &process{room: r, place: pl, name: pl.name, link: dice.link(), trouble: past}
	p.paths = pick(dice, sim.UDP4, sim.UDP4, sim.UDP, sim.UDP|sim.WebSocket, sim.UDP4|sim.WebSocket, sim.WebSocket)
	if resume != nil && pl.paths == sim.WebSocket {
		p.paths = pl.paths // a resume token holds the endpoints of the first grant
	}
	if pl.paths = p.paths; p.paths == sim.WebSocket {
		p.link = streamLink(dice)
	}
	pl.launch(p, how, resume, dice.frameRate(r.rooms[0].room.TickRate()), dice.drift())
}

func (pl *place) launch(p *process, how string, resume []byte, frameRate, drift float64) {
	r := pl.room
	config := sim.ClientConfig{
		Player: pl.name, Roles: pl.role, Resume: resume, Paths: p.paths, Net: netsim.MustParse(p.link), FrameRate: frameRate, Drift: drift,
	}
	r.run.inject(how, "player", pl.name, "net", p.link, "paths", p.paths, "frame_rate", config.FrameRate, "drift", config.Drift)
	if p.drift = config.Drift; p.drift != 0 {
		r.run.report.Faults["clock drift"]++
	}
	if p.start(config, pl.config) {
		pl.process = p
	}
}

// streamLink is a network on which a stream, which waits out each loss, does not time out.
func streamLink(dice dice) string {
	return pick(dice, "lan", "wifi", "rtt=100ms,jitter=10ms,loss=2%", "rtt=200ms,jitter=30ms,loss=1%")
}

// strike injects one fault.
func (pl *place) strike() {
	p, run := pl.process, pl.room.run
	if p == nil || pl.room.closed || !pl.room.site.mayFail(p) {
		return
	}
	dice := run.dice
	d := dice.outage()
	// Until it plays, a real client is inside Dial, and only its network can fail.
	choice := dice.IntN(20)
	if !p.played {
		choice = dice.IntN(10)
	}
	switch choice {
	case 0, 1:
		p.blackout(d)
	case 2:
		p.harshLink(dice.harshLink(), min(d, 10*time.Second))
	case 3, 4:
		if p.link = dice.link(); p.paths == sim.WebSocket {
			p.link = streamLink(dice)
		}
		p.inject("new link", "net", p.link)
		p.setLink(p.link)
	case 5, 6:
		p.changeAddress()
	case 7:
		p.inject("port change")
		p.trouble.cut(run.Now(), 0)
		p.machine.Rebind()
	case 8:
		p.blockUDP(d)
	case 9:
		p.inject("crash")
		p.machine.Kill()
		p.end()
		pl.refill()
	case 10, 11, 12:
		p.freeze(d)
	case 13:
		p.hide(d)
	case 14, 15:
		p.suspend(d)
	case 16:
		p.inject("leave")
		p.client.Close()
		p.end()
		pl.refill()
	case 17, 18:
		p.reload(d)
	case 19:
		p.moveOut()
	}
}

// hitch makes one frame long, as every game has now and then.
func (pl *place) hitch() {
	if p := pl.process; p != nil && p.played && pl.room.run.Now() >= max(p.trouble.until, p.hitchedUntil) {
		dice := pl.room.run.dice
		p.longFrame(dice.between(10*time.Millisecond, pick[time.Duration](dice, 40, 120, 350)*time.Millisecond))
	}
}

func (pl *place) dismiss() {
	if p := pl.process; p != nil && pl.room.site.mayFail(p) {
		p.dismiss(pl.room.game.Transfers && !pl.room.run.dice.oneIn(6))
	}
}

func (p *process) inject(fault string, details ...any) {
	p.room.run.inject(fault, append([]any{"player", p.name}, details...)...)
}

func (p *process) longFrame(d time.Duration) {
	p.inject("long frame", "for", d)
	p.machine.Freeze(d)
	p.hitchedUntil = p.room.run.Now() + d
}

func (p *process) blackout(d time.Duration) {
	p.inject("blackout", "for", d)
	p.idleUntil = max(p.idleUntil, p.room.run.Now()+d)
	p.spoilLink("loss=100%", d)
}

func (p *process) harshLink(link string, d time.Duration) {
	p.inject("harsh link", "net", link, "for", d)
	// A change of network leaves a queue to drain at the old rate, and a phase does not.
	p.spoilLink(fmt.Sprintf("%s;@%v rate=0", link, max(d.Round(time.Millisecond), time.Millisecond)), d)
}

func (p *process) changeAddress() {
	p.inject("address change")
	p.trouble.cut(p.room.run.Now(), 0)
	p.machine.ChangeAddress()
}

func (p *process) blockUDP(d time.Duration) {
	run := p.room.run
	p.inject("UDP blocked", "for", d)
	p.idleUntil = max(p.idleUntil, run.Now()+min(d, timeout))
	p.trouble.cut(run.Now(), d)
	p.machine.Block(sim.UDP)
	run.after(d, func() { p.machine.Block(0) })
}

func (p *process) freeze(d time.Duration) {
	p.inject("freeze", "for", d)
	p.stop(p.machine.Freeze, d)
}

func (p *process) hide(d time.Duration) {
	p.inject("hidden tab", "for", d)
	p.stop(p.machine.Hide, d)
}

func (p *process) suspend(d time.Duration) {
	p.inject("suspend", "for", d)
	p.trouble.cut(p.room.run.Now(), d)
	p.stop(p.machine.Suspend, d)
}

// reload kills the process, and after d starts another with its resume token.
func (p *process) reload(d time.Duration) {
	run := p.room.run
	p.inject("kill", "for", d)
	resume := p.machine.Kill()
	p.end()
	p.trouble.cut(run.Now(), d)
	run.after(d, func() { p.place.start("resume", resume, p.trouble) })
}

func (p *process) stop(how func(time.Duration), d time.Duration) {
	now := p.room.run.Now()
	how(d)
	p.idleUntil = max(p.idleUntil, now+d)
	p.trouble.disturb(now, d)
}

func (p *process) setLink(link string) {
	p.linkChanges, p.linkChangedAt = p.linkChanges+1, p.room.run.Now()
	p.machine.SetNet(netsim.MustParse(link))
}

func (p *process) spoilLink(link string, d time.Duration) {
	p.trouble.cut(p.room.run.Now(), d)
	p.spoiltUntil = p.room.run.Now() + d
	p.setLink(link)
	change := p.linkChanges
	p.room.run.after(d, func() {
		if p.linkChanges == change {
			p.setLink(p.link)
		}
	})
}

// moveOut has the person connect from another machine while this one still runs.
func (p *process) moveOut() {
	run := p.room.run
	if run.Now() < p.trouble.until || p.visit == nil || p.visit.parting != nil {
		return // it might not have a session to lose, and open another
	}
	p.place.start("second login", nil, trouble{})
	run.world.At(run.Now()+time.Second, func() {
		if err := p.client.Err(); err != nil && !errors.Is(err, tickwire.ErrSuperseded) && !p.room.closed {
			p.judge(err)
		}
		p.end()
	})
}

func (p *process) heal() {
	p.machine.Block(0)
	p.machine.SetNet(goodLink)
}
