// Plays the script of script_test.go.
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "quest.h"

#define CHECK(truth) ((truth) ? (void)0 : (fprintf(stderr, "line %d: %s: %s\n", __LINE__, #truth, quest_error_message()), exit(1)))
#define MUST(call) CHECK((call) == QUEST_OK)
#define UNTIL(done) for (update(); !(done); update())
#define NOTE(...) (snprintf(line, sizeof line, __VA_ARGS__), note(line))

static QuestClient client;
static QuestBuffer frame;
static char events[32][128], line[128];
static int event_count, corrections, changes;
static uint64_t bullet, answered;

static const char *word(bool truth) { return truth ? "true" : "false"; }

static void pause_briefly(void) { nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL); }

static bool noted(const char *start) {
    for (int i = 0; i < event_count; i++) {
        if (strncmp(events[i], start, strlen(start)) == 0) return true;
    }
    return false;
}

static void note(const char *text) {
    CHECK(event_count < 32);
    if (!noted(text)) strcpy(events[event_count++], text);
}

static void handle(const QuestEvent *e) {
    static const char *const kinds[] = {"added", "changed", "removed"};
    const QuestChestsItemsChange *item = e->client_chests_items_change;
    switch (e->kind) {
    case QUEST_EVENT_CLIENT_CORRECTION: corrections += !e->client_correction->input_missed; break;
    case QUEST_EVENT_PAD_STALE: MUST(quest_pad_set(client, 0, e->pad_stale)); break;
    case QUEST_EVENT_PLAYERS_SPAWN: NOTE("spawn %s", e->players_spawn->name.data); break;
    case QUEST_EVENT_PLAYERS_CHANGE: changes++; break;
    case QUEST_EVENT_BULLETS_SPAWN: bullet = e->id; break;
    case QUEST_EVENT_BULLETS_DESPAWN: NOTE("bullet gone %s", word(e->id == bullet && bullet > 1ULL << 53)); break;
    case QUEST_EVENT_BOOM_RECEIVE: NOTE("boom %g %g", e->boom_receive->x, e->boom_receive->y); break;
    case QUEST_EVENT_CHAT_RECEIVE: NOTE("chat %s", e->chat_receive->data); break;
    case QUEST_EVENT_MAP_CHANGE: NOTE("map %s", e->map_change->name.data); break;
    case QUEST_EVENT_GROUND_CHANGE:
        if (e->ground_change->width == 1) NOTE("tile %d %d", e->ground_change->x, e->ground_change->y);
        break;
    case QUEST_EVENT_CLIENT_CHESTS_ITEMS_CHANGE:
        NOTE("item %s %s %d %d", item->key.data, kinds[item->kind], item->before ? item->before->count : 0, item->after ? item->after->count : 0);
        break;
    case QUEST_EVENT_CLIENT_CHESTS_LOG_CHANGE: NOTE("log %d %d", e->client_chests_log_change->key, *e->client_chests_log_change->after); break;
    case QUEST_EVENT_TRADE_REPLY:
        answered = e->id;
        if (e->failure) printf("rejected %s %s\n", word(e->failure->code == QUEST_ERROR_REJECTED), e->failure->reason.data);
        else printf("receipt %s,%s\n", e->trade_reply->items[0].data, e->trade_reply->items[1].data);
        break;
    }
}

static void update(void) {
    QuestEventList list;
    pause_briefly();
    quest_buffer_reset(&frame);
    MUST(quest_client_update(client, &frame, &list));
    for (size_t i = 0; i < list.count; i++) handle(&list.items[i]);
}

static QuestErrorCode join(const char *server, const char *room, const char *name) {
    QuestGrantSource source = {.dev_server = {server, strlen(server)}, .room = {room, strlen(room)}};
    QuestKnock hello = {{name, strlen(name)}};
    MUST(quest_connect(&source, &(QuestClientOptions){.join = &hello}, &client));
    QuestErrorCode code;
    for (bool ready = false; (code = quest_client_ready(client, &ready)) == QUEST_OK && !ready;) pause_briefly();
    return code;
}

#define GETTER(Type, name, function) \
    static Type name(void) { Type result; MUST(function(client, &frame, &result)); return result; }

GETTER(const QuestPlayerEntity *, me, quest_players_mine)
GETTER(const QuestPlaceEntity *, cursor, quest_cursors_mine)
GETTER(QuestPlayerEntityList, latest_players, quest_players_latest)
GETTER(QuestPlaceEntityList, latest_cursors, quest_cursors_latest)
GETTER(QuestPlaceEntityList, crowd, quest_crowd_render)
GETTER(QuestChestEntityList, chests, quest_chests_render)
GETTER(QuestLampEntityList, lamps, quest_lamps_render)
GETTER(QuestStatus, score, quest_score_render)
GETTER(QuestClientStats, stats, quest_client_stats)
GETTER(QuestLevel, level, quest_map_get)
GETTER(QuestGreeting, welcome, quest_client_welcome)
GETTER(const QuestFailure *, error, quest_client_error)

static bool playing(void) {
    QuestClientStatus status;
    MUST(quest_client_status(client, &status));
    return status == QUEST_CLIENT_STATUS_PLAYING;
}

static void print_world(void) {
    uint32_t id;
    MUST(quest_client_id(client, &id));
    const QuestPlayer *p = &me()->state; // it lasts through the calls that follow
    const QuestChest *c = &chests().items[0].state;
    printf("player true %s %g %g %s %s %d %d %d %d %" PRId64 "\n", word(me()->owner == id), p->x, p->y, p->name.data,
           word(p->weapon == QUEST_WEAPON_SWORD), p->slots[0], p->slots[1], p->slots[2], p->shots, p->class_);
    printf("chest");
    for (size_t i = 0; i < c->items.count; i++) printf(" %s=%d", c->items.items[i].key.data, c->items.items[i].value.count);
    for (size_t i = 0; i < c->log.count; i++) printf(" %d", c->log.items[i]);
    printf(" %" PRIu64 " %" PRId64 " %g\n", c->key, c->wait / 1000000, c->weight);
    const QuestLampEntity *lamp = lamps().items;
    const QuestPlaceEntity *boat;
    bool gliding, inside, outside;
    MUST(quest_boats_drawn(client, lamp->state.on, &frame, &boat));
    MUST(quest_lamps_gliding(client, lamp->id, &gliding));
    printf("lamp %g %g %g %s\n", lamp->state.x, lamp->state.y, boat->state.x, word(gliding));
    printf("score %d %s\n", score().round, score().leader.name.data);
    printf("map %s %d %d %d\n", level().name.data, level().rows.items[0], level().rows.items[1], level().rows.items[2]);
    QuestTileList tiles;
    QuestTile far;
    MUST(quest_ground_read(client, &(QuestGridRegion){.x = 1, .width = 2, .height = 2}, &frame, &tiles));
    MUST(quest_ground_get(client, &(QuestGridPoint){37, 20, 0}, &far));
    MUST(quest_ground_has(client, &(QuestGridPoint){2, 1, 0}, &inside));
    MUST(quest_ground_has(client, &(QuestGridPoint){-1, 0, 0}, &outside));
    printf("ground %d", QUEST_GROUND_GRID_WIDTH);
    for (size_t i = 0; i < tiles.count; i++) printf(" %d", tiles.items[i].depth);
    printf(" %d %s %s\n", far.depth, word(inside), word(outside));
}

static void check_mistakes(void) {
    QuestPlayerEntityList players = {NULL, 5};
    QuestTileList tiles;
    QuestSession session;
    uint64_t tick;
    MUST(quest_play_offline(1, NULL, &session));
    CHECK(quest_players_render(session, &frame, &players) == QUEST_ERROR_BAD_HANDLE && players.count == 0);
    MUST(quest_free(session));
    CHECK(quest_free(session) == QUEST_ERROR_BAD_HANDLE);
    CHECK(quest_client_tick(0, &tick) == QUEST_ERROR_BAD_HANDLE);
    CHECK(quest_client_tick(client, NULL) == QUEST_ERROR_INVALID);
    CHECK(quest_players_render(client, NULL, &players) == QUEST_ERROR_INVALID);
    CHECK(quest_pad_set(client, 0, NULL) == QUEST_ERROR_INVALID);
    CHECK(quest_chat_send(client, &(QuestString){NULL, 3}) == QUEST_ERROR_INVALID);
    CHECK(quest_listen(client, 9999) == QUEST_ERROR_INVALID);
    CHECK(quest_check(QUEST_FINGERPRINT + 1) == QUEST_ERROR_WRONG_LIBRARY);
    // A result that outgrows the buffer leaves earlier ones where they are.
    const QuestPlayerEntity *before = me();
    MUST(quest_ground_read(client, &(QuestGridRegion){.width = 300, .height = 300}, &frame, &tiles));
    CHECK(before->state.shots == 1 && tiles.count == 90000);
    update();
    void *block = frame.data;
    for (int i = 0; i < 10; i++) update(), me(), chests();
    CHECK(frame.data == block);
}

static void play_room(const char *server, const char *room) {
    QuestErrorCode code = join(server, room, "");
    printf("refused %s %s\n", word(code == QUEST_ERROR_REFUSED), quest_error_reason());
    MUST(quest_free(client));
    MUST(join(server, room, "Åda ☃"));
    int32_t rate;
    MUST(quest_client_tick_rate(client, &rate));
    printf("welcome %s %" PRIu64 " %d\n", welcome().text.data, welcome().seed, rate);
    printf("constants %s %g %llu\n", QUEST_TITLE, QUEST_GRAVITY, QUEST_LARGEST);
    MUST(quest_listen(client, QUEST_EVENT_CLIENT_CORRECTION));
    MUST(quest_listen(client, QUEST_EVENT_PLAYERS_CHANGE));
    MUST(quest_listen(client, QUEST_EVENT_PAD_STALE));
    MUST(quest_listen(client, QUEST_EVENT_CLIENT_CHESTS_ITEMS_CHANGE));
    MUST(quest_listen(client, QUEST_EVENT_CLIENT_CHESTS_LOG_CHANGE));
    UNTIL(playing() && me() && cursor() && chests().count == 1);
    UNTIL(stats().input_margin > 0);

    bool ahead = false;
    MUST(quest_pad_set(client, 0, &(QuestControls){.x = 1}));
    UNTIL(latest_players().items[0].state.x == QUEST_WALL) ahead |= me()->state.x > latest_players().items[0].state.x;
    MUST(quest_pad_set(client, 0, &(QuestControls){.fire = true}));
    UNTIL(noted("bullet") && latest_players().items[0].state.shots == 1);
    MUST(quest_chat_send(client, &(QuestString)QUEST_STRING("héllo")));
    QuestStringUint16MapEntry wanted[] = {{QUEST_STRING("gem"), 9}, {QUEST_STRING("axe"), 3}};
    MUST(quest_trade_call(client, 1, &(QuestOrder){{wanted, 2}}));
    UNTIL(answered == 1);
    MUST(quest_trade_call(client, 2, &(QuestOrder){{NULL, 0}}));
    UNTIL(answered == 2);
    MUST(quest_cursors_write(client, cursor()->id, &(QuestPlace){33, 0}));
    printf("written %g\n", cursor()->state.x);
    UNTIL(latest_cursors().items[0].state.x == 33 && score().round == 3 && noted("log 1 300"));

    print_world();
    qsort(events, event_count, sizeof events[0], (int (*)(const void *, const void *))strcmp);
    for (int i = 0; i < event_count; i++) puts(events[i]);
    printf("predicted %s %s corrections %d\n", word(ahead), word(changes > 0), corrections);
    check_mistakes();
    MUST(quest_chat_send(client, &(QuestString)QUEST_STRING("bye")));
    UNTIL(error());
    printf("kicked %s %s\n", word(error()->code == QUEST_ERROR_KICKED), error()->reason.data);
    MUST(quest_free(client));
    CHECK(quest_client_loaded(client) == QUEST_ERROR_BAD_HANDLE);

    MUST(join(server, room, "Bo"));
    UNTIL(me());
    printf("again %s\n", me()->state.name.data);
    MUST(quest_pad_set(client, 0, &(QuestControls){.crash = true}));
    QuestEventList list;
    while ((code = quest_client_update(client, &frame, &list)) == QUEST_OK) pause_briefly();
    CHECK(code == QUEST_ERROR_PANIC);
    MUST(quest_free(client));
}

static const QuestEvent *outcome(QuestMatchmaker matchmaker) {
    QuestEventList list = {NULL, 0};
    for (; list.count == 0; pause_briefly()) MUST(quest_matchmaker_update(matchmaker, &frame, &list));
    return list.items;
}

static void play_match(const char *server, const char *pool) {
    QuestMatchmaker matchmaker;
    snprintf(line, sizeof line, "%s/match", server);
    MUST(quest_open_matchmaker(line, NULL, &matchmaker));
    MUST(quest_matchmaker_status(matchmaker, 1));
    printf("unauthorized %s\n", word(outcome(matchmaker)->failure->code == QUEST_ERROR_UNAUTHORIZED));
    MUST(quest_matchmaker_guest(matchmaker, 2, "Åda"));
    const QuestMatchLogin *login = outcome(matchmaker)->matchmaker_guest;
    MUST(quest_matchmaker_play(matchmaker, 3, &(QuestMatchRequest){.pool = {pool, strlen(pool)}}));
    const QuestMatch *match = outcome(matchmaker)->matchmaker_play;
    MUST(quest_matchmaker_access(matchmaker, 4, match->id.data));

    QuestSession session;
    MUST(quest_accept_match(outcome(matchmaker)->matchmaker_access->invitation, NULL, &session));
    MUST(quest_listen(session, QUEST_EVENT_SESSION_CONFIRM));
    uint64_t hash = 0;
    for (uint64_t agreed = 0; agreed <= 60; pause_briefly()) {
        QuestEventList list;
        MUST(quest_session_update(session, &(QuestControls){.x = agreed % 3 != 0}, 1, &frame, &list));
        for (const QuestEvent *e = list.items; e && e < list.items + list.count; e++) {
            if (e->kind == QUEST_EVENT_SESSION_CONFIRM && e->session_confirm->frame == 60) hash = e->session_confirm->hash;
            const QuestRollbackEffect *effect = e->session_effect;
            if (e->kind == QUEST_EVENT_SESSION_EFFECT) printf("effect %d %d %d\n", (int)effect->kind, (int)effect->player, (int)effect->value);
        }
        MUST(quest_session_agreed(session, &agreed));
    }
    QuestRollbackPlayerInfoList players;
    QuestSessionView view;
    int32_t player;
    MUST(quest_session_players(session, &frame, &players));
    MUST(quest_session_view(session, &view));
    MUST(quest_session_player(session, 0, &player));
    printf("match %s %zu %zu %s\n", login->player.name.data, match->teams.count, players.count, word(view.current.pulls[player] > 0));
    printf("hash %" PRIu64 "\n", hash);
    MUST(quest_free(session));
    MUST(quest_free(matchmaker));
}

static int by_size(const void *a, const void *b) { return (int)(*(const long *)a - *(const long *)b); }

static void read_crowd(const char *server) {
    long times[600];
    int frames = 0;
    MUST(join(server, "crowd", "reader"));
    UNTIL(frames == 600) {
        struct timespec start, end;
        int count = 0;
        clock_gettime(CLOCK_MONOTONIC, &start);
        QuestPlaceEntityList list = crowd();
        for (size_t i = 0; i < list.count; i++) count += list.items[i].state.x + list.items[i].state.y >= 0;
        clock_gettime(CLOCK_MONOTONIC, &end);
        if (count == 1000) times[frames++] = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
    }
    MUST(quest_free(client));
    qsort(times, 600, sizeof times[0], by_size);
    printf("%ld\n", times[60]);
}

int main(int count, char **args) {
    CHECK(count == 3);
    MUST(quest_check(QUEST_FINGERPRINT));
    if (strcmp(args[2], "crowd") == 0) {
        read_crowd(args[1]);
    } else {
        play_room(args[1], args[2]);
        play_match(args[1], args[2]);
    }
    quest_buffer_free(&frame);
    return 0;
}
