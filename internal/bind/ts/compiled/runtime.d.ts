/// <reference lib="es2022" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />
import "./wasm_exec.js";
declare const codes: readonly ["ok", "invalid", "badHandle", "wrongLibrary", "panic", "outOfMemory", "cancelled", "undelivered", "left", "timeout", "noAnswer", "noGrant", "noPath", "tokenExpired", "full", "versionMismatch", "refused", "kicked", "shutdown", "superseded", "noSuchRoom", "roomFailed", "transferred", "protocol", "tooLarge", "queueFull", "rateLimited", "notConnected", "unsupported", "forbidden", "outOfRange", "noReply", "rejected", "ended", "desync", "unauthorized", "notFound", "busy", "conflict", "notReady", "cooldown", "noServer", "unavailable", "dropped"];
/** Why a call failed, or why a connection ended. */
export type ErrorCode = Exclude<(typeof codes)[number], "ok">;
/** An error from the game's library. */
export declare class TickwireError extends Error {
    /** What kind of error it is. */
    readonly code: ErrorCode;
    /** The words that the other side sent with a refusal, a kick or a rejected request. */
    readonly reason: string;
    readonly name = "TickwireError";
    constructor(
    /** What kind of error it is. */
    code: ErrorCode, message: string, 
    /** The words that the other side sent with a refusal, a kick or a rejected request. */
    reason?: string);
}
/** A grant as a back end sends it: parsed JSON, its text, or the binary form. */
export type Grant = {
    readonly endpoints: readonly unknown[];
} | string | Uint8Array;
/** Lets a caller give up waiting. */
export interface Abortable {
    signal?: AbortSignal | undefined;
}
/** Removes the handler that it was returned for. */
export type Unsubscribe = () => void;
/** Reads and writes the flat form of a type. */
export interface Codec<T> {
    readonly size: number;
    read(memory: DataView, at: number): T;
    write(writer: Writer, at: number, value: T, name: string): void;
}
/** Builds the argument of a call. */
export declare class Writer {
    bytes: Uint8Array;
    view: DataView;
    length: number;
    /** Appends zeros, and returns where they start. */
    reserve(size: number): number;
    /** Writes a value. A missing one is left as zero. */
    put<T>(at: number, codec: Codec<T>, value: T | null | undefined, name: string): this;
    /** Makes room for a list's elements, and returns where they start. */
    putList(at: number, count: number, size: number): number;
}
/** The compiled game: where it is, or what it holds. */
export type WasmSource = URL | string | BufferSource | WebAssembly.Module;
/** The connection between a client, a session or a matchmaker and its Go object. */
export declare class Link {
    #private;
    private readonly library;
    private readonly updateMethod;
}
/** One of a game's declarations, on one client. */
export declare abstract class Declaration<T> {
}
/** What a player does on each tick. */
export declare class InputType<T> extends Declaration<T> {
    /**
     * Gives a seat's input. Call it on each frame, before `update`. A field that is left out is zero.
     * It holds until the next call, except that a pulse goes to exactly one tick.
     */
    set(input: Partial<T>, seat?: number): void;
    /** Adds a handler for a press that will never run, as it missed its tick by over a second. */
    onStale(handler: (seat: number, input: T) => void): Unsubscribe;
}
/** An entity as it is drawn on this frame. */
export interface Entity<T> {
    readonly id: bigint;
    /** The `id` of the client that owns it, or 0. */
    readonly owner: number;
    readonly state: T;
}
/**
 * The entities of one type. Iterate over it to draw them: the player's own are predicted, and the
 * others are interpolated.
 */
export declare class EntityType<T> extends Declaration<T> implements Iterable<[id: bigint, state: T, owner: number]> {
    #private;
    [Symbol.iterator](): IterableIterator<[id: bigint, state: T, owner: number]>;
    /** How many are drawn on this frame. */
    get size(): number;
    /** Returns one as it is drawn on this frame. */
    get(id: bigint): T | undefined;
    /** Returns the `id` of the client that owns a drawn entity, or 0. */
    owner(id: bigint): number;
    /** The one that this client controls, or else one that it owns. */
    get mine(): Entity<T> | undefined;
    /** Returns each as the server last described it, neither predicted nor interpolated. */
    latest(): Map<bigint, T>;
    /** Returns the tick of the state that `latest` has for an entity, or 0. */
    latestTick(id: bigint): number;
    /** Reports that an entity has just changed parent, and is drawn on its way to its new place. */
    gliding(id: bigint): boolean;
    /** Adds a handler for the frame on which an entity is first drawn, whether it is new or has come into view. */
    onSpawn(handler: (id: bigint, state: T) => void): Unsubscribe;
    /** Adds a handler for the frames on which a drawn entity reaches a new state. */
    onChange(handler: (id: bigint, state: T) => void): Unsubscribe;
    /** Adds a handler for the frame on which an entity stops being drawn. It gets the state that was last drawn. */
    onDespawn(handler: (id: bigint, state: T) => void): Unsubscribe;
    /** Adds a handler for a predicted spawn that the server did not make. The entity despawns as usual. */
    onReject(handler: (id: bigint) => void): Unsubscribe;
}
/** Entities whose owner sets their state. */
export declare class WritableEntityType<T> extends EntityType<T> {
    /** Sets the state of an entity that this client owns. Start each change from `mine` or `get`. */
    write(id: bigint, state: T): void;
}
/** State of which a room has exactly one, such as the score. It is zero until it arrives. */
export declare class SingleType<T> extends Declaration<T> {
    #private;
    /** The state at the moment that is being drawn. */
    get value(): T;
    /** Returns the state as the server last described it. */
    latest(): T;
    /** Adds a handler for the frames on which the drawn state arrives or changes. */
    onChange(handler: (state: T) => void): Unsubscribe;
}
/** Data that rarely changes, such as the map. */
export declare class StaticType<T> extends Declaration<T> {
    #private;
    /** The data. It is the same object until the server changes it, so treat it as read-only. */
    get value(): T;
    /** Adds a handler for the data's arrival, and for each change. */
    onChange(handler: (value: T) => void): Unsubscribe;
}
/** A box of tiles, from x up to but not including x + width, and so on. In 2D, z is 0 and depth is 1. */
export interface GridRegion {
    x: number;
    y: number;
    z: number;
    width: number;
    height: number;
    depth: number;
}
/** Terrain, in two dimensions or three. Only the game's rules and its server edit it. */
export declare class GridType<T> extends Declaration<T> {
    #private;
    readonly width: number;
    readonly height: number;
    readonly depth: number;
    /** Returns a tile as it looks on this frame. Outside the grid its fields are zero. */
    get(x: number, y: number, z?: number): T;
    /** Reports whether a tile is in the grid, and has arrived. Until it has, `get` gives it as generated. */
    has(x: number, y: number, z?: number): boolean;
    /** Returns a region's tiles, with x changing fastest and z slowest. */
    read(box: Omit<GridRegion, "z" | "depth"> & Partial<GridRegion>): T[];
    /** Adds a handler for each region to redraw: one tile, or a chunk that has come into view or left it. */
    onChange(handler: (region: GridRegion) => void): Unsubscribe;
}
/** Something one-off that clients show, such as an explosion. */
export declare class EffectType<T> extends Declaration<T> {
    /** Adds a handler, which gets each once. */
    onReceive(handler: (value: T) => void): Unsubscribe;
}
/** A message to the server, or from it. */
export declare class CommandType<T> extends EffectType<T> {
    /** Queues a message, to leave with the next `update`. It throws if the message cannot be sent. */
    send(message: T): void;
}
/** A question that the server answers. */
export declare class RequestType<Q, A> extends Declaration<Q> {
    private readonly answer;
    /** Asks the server. The promise settles in a later `update`, so keep the frames running. */
    call(question: Q): Promise<A>;
}
export {};
