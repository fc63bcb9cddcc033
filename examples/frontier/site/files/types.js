// What the page and its Go program, package web, say to each other.

/** @typedef {{ x: number, y: number }} Point */

/**
 * What the player is doing. The aim is in tiles from the player.
 * @typedef {{ x: number, y: number, aimX: number, aimY: number, swing: boolean, build: boolean, jump: boolean, use: boolean }} Keys
 */

/**
 * Something to draw. Health, height and phase run from 0 to 1.
 * @typedef {Point & { shape: Shape, id: number, angle: number, health: number, height: number, phase: number }} Sprite
 * @typedef {"player" | "hare" | "sleeper" | "gloom" | "crate" | "boat" | "torch" | "ember" | "hearth" | "chest"} Shape
 */

/**
 * The square of tiles around the player, by rows. Each byte is an index of Rules.grounds, plus 16 times its wear.
 * @typedef {{ left: number, top: number, bytes: Uint8Array }} Tiles
 */

/** @typedef {Point & { kind: "burst", what: string }} Burst */
/** @typedef {{ kind: "news", text: string }} News */
/** @typedef {{ kind: "restore", crashed: boolean, undone: number }} Restore */
/** @typedef {{ kind: "item", where: "pack" | "chest", key: number, item: Item | null }} ItemChange */
/** @typedef {{ name: string, kind: string, power: number }} Item */

/**
 * @typedef {object} Frame
 * @property {(Point & { id: number, health: number, wood: number, stone: number, target: Point, hint: string }) | undefined} me
 * @property {number} dark how far night has fallen, from 0 to 1
 * @property {Point} corner the first tile of Buffers.tiles
 * @property {number} sprites how many of Buffers.sprites are in use
 * @property {(Burst | News | Restore | ItemChange)[]} events
 */

/** @typedef {{ tiles: Uint8Array, sprites: Uint8Array }} Buffers */
/** @typedef {Frame & { tiles: Tiles, all: Sprite[] }} Scene */

/**
 * @typedef {object} Figures
 * @property {string} state
 * @property {string} error
 * @property {string} transport
 * @property {number} rtt
 * @property {number} bytesIn
 * @property {number} snapshots
 * @property {number} corrections
 * @property {number} stale presses that came too late to run
 * @property {number} day
 * @property {boolean} night
 * @property {number} secondsLeft
 * @property {number} hearth
 * @property {number} embers
 * @property {boolean} chestOpen
 * @property {Record<string, string>} names by the id of a player's sprite
 */

/**
 * @typedef {object} Rules
 * @property {number} span the side of Tiles
 * @property {number} embers how many win the game
 * @property {number} slots
 * @property {Point} deck half of the boat's length and width
 * @property {string[]} grounds
 * @property {Shape[]} shapes
 */

/**
 * @typedef {object} Game
 * @property {Rules} rules
 * @property {Buffers} buffers
 * @property {(keys: Keys) => Frame} frame
 * @property {() => Figures} figures
 * @property {(where: "pack" | "chest", key: number) => string} choose moves or eats an item, and returns any problem
 * @property {(spec: string) => string} setNet
 */

export {};
