// Everything that shows players' words. They go into the page as text nodes only.
const $ = (id) => document.getElementById(id);
const teams = ["Blue", "Orange"];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A bdi keeps a name in a right-to-left script from reordering its neighbours.
const named = (who) => element("bdi", "team" + who.team, who.name);

function append(list, most, ...children) {
  const item = list.appendChild(element("li", "", ...children));
  if (list.children.length > most) list.firstChild.remove();
  return item;
}

// Storage may be blocked, and then the name lasts for this visit.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

$("name").value = stored((storage) => storage.getItem("arena name")) ?? "";

export class Scoreboard {
  names = new Map(); // by body
  cards = new Map();
  goal = null;
  dead = false;

  constructor(game) {
    $("ammo").max = game.rules.maxAmmo;
    $("name").addEventListener("change", () => {
      game.rename($("name").value);
      stored((storage) => storage.setItem("arena name", $("name").value));
      $("name").blur();
    });
    $("talk").addEventListener("submit", (e) => {
      e.preventDefault();
      if (!$("say").value || !game.say($("say").value)) $("say").value = "";
      $("say").blur();
    });
    addEventListener("keydown", (e) => {
      if (e.key === "Escape") document.activeElement.blur();
      if (e.key === "Enter" && e.target === document.body) {
        e.preventDefault();
        $("say").focus();
      }
    });
  }

  take(event) {
    if (event.kind === "map") $("map").textContent = event.name;
    if (event.kind === "chat") {
      append($("chat"), 100, named(event), " ", element("bdi", "", event.text));
      $("chat").scrollTop = $("chat").scrollHeight;
    }
    if (event.kind !== "news") return;
    const by = this.cards.get(event.by) ?? { name: teams[event.team], team: event.team };
    const victim = this.cards.get(event.victim) ?? { name: "someone", team: 1 - event.team };
    const item = append($("feed"), 5, named(by), ...(event.victim ? [" got ", named(victim)] : [" scored"]));
    setTimeout(() => item.remove(), 5000);
    if (!event.victim) this.goal = { team: event.team, until: performance.now() + 2000 };
  }

  showOwn(me) {
    for (const meter of ["health", "ammo", "rocket", "dash"]) $(meter).value = me?.[meter] ?? 0;
    this.dead = me?.health === 0;
  }

  showKiller(killcam) {
    const killer = killcam?.killer;
    $("killcam").hidden = !killcam;
    Object.assign($("killer"), { textContent: this.names.get(killer?.id) ?? "", className: "team" + killer?.team });
  }

  show({ cards, points, phase, secondsLeft, state }) {
    this.cards = new Map(cards.map((card) => [card.id, card]));
    this.names = new Map(cards.map((card) => [card.body, card.name]));
    for (const team of [0, 1]) {
      $("points" + team).textContent = points[team];
      $("team" + team).replaceChildren(...cards.filter((card) => card.team === team).sort((a, b) => b.points - a.points).map((card) =>
        element("tr", card.mine ? "mine" : "",
          ...[card.name + (card.away ? " (away)" : ""), card.kills, card.deaths, card.goals].map((cell) => element("td", "", cell)))));
    }
    const seconds = Math.ceil(secondsLeft);
    $("clock").textContent = secondsLeft < 0 ? "–:––" : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    const [text, team] = state === "playing" ? this.banner(phase, points) : [""];
    Object.assign($("banner"), { textContent: text, className: "team" + team });
  }

  banner(phase, points) {
    const leader = +(points[1] > points[0]);
    if (phase === "over") return points[0] === points[1] ? ["A draw"] : [`${teams[leader]} wins`, leader];
    if (phase === "waiting") return ["Waiting for players"];
    if (this.goal?.until > performance.now()) return [`Goal for ${teams[this.goal.team]}!`, this.goal.team];
    return [this.dead ? "Back in a moment…" : ""];
  }
}
