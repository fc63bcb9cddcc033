/* ENet's two ends of the workloads on real sockets. ../driver.go describes the commands
   and the lines that they print. */
#include <enet/enet.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ECHO_SIZE = 100, FEED_SIZE = 50, PHASES = 16, MAX_CLIENTS = 256, SOCKET_BUFFER = 4 << 20 };
static const int64_t MILLISECOND = 1000000, FRAME = 1000000000 / 60;

static int feeding;

static void fail(const char *why) {
	fprintf(stderr, "enet: %s\n", why);
	exit(1);
}

static int64_t read_clock(clockid_t id) {
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec * 1000 * MILLISECOND + t.tv_nsec;
}

static int64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

static void send_stamped(ENetPeer *peer, uint32_t number) {
	ENetPacket *packet = enet_packet_create(NULL, feeding ? FEED_SIZE : ECHO_SIZE, feeding ? ENET_PACKET_FLAG_RELIABLE : 0);
	int64_t at = now();
	memcpy(packet->data, &number, 4);
	memcpy(packet->data + 4, &at, 8);
	for (size_t i = 12; i < packet->dataLength; i++) packet->data[i] = number + i;
	if (enet_peer_send(peer, 0, packet) < 0) fail("cannot send");
}

static ENetHost *open_host(int peers) {
	ENetAddress address = {0};
	enet_address_set_host_ip(&address, "127.0.0.1");
	ENetHost *host = enet_host_create(&address, peers, 1, 0, 0);
	if (!host) fail("cannot open a socket");
	return host;
}

/* The throttle would drop unreliable messages when the machine is busy, and so do less work. */
static void never_throttle(ENetPeer *peer) {
	enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, ENET_PEER_PACKET_THROTTLE_ACCELERATION, 0);
}

static void serve(void) {
	static uint32_t numbers[MAX_CLIENTS];
	ENetHost *host = open_host(MAX_CLIENTS);
	enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER);
	enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, SOCKET_BUFFER);
	printf("%d\n", host->address.port);
	struct pollfd waits[] = {{0, POLLIN, 0}, {host->socket, POLLIN, 0}};
	for (int64_t due = now();;) {
		/* ENet resends only when it is serviced, so a feed services it every millisecond. */
		poll(waits, 2, feeding ? 1 : 10);
		if (waits[0].revents) {
			char line[16];
			if (!fgets(line, sizeof line, stdin)) return;
			printf("%lld\n", line[0] == 't' ? (long long)read_clock(CLOCK_PROCESS_CPUTIME_ID) : 0);
		}
		for (; feeding && now() >= due; due += FRAME)
			for (int n = 0; n < MAX_CLIENTS; n++)
				if (host->peers[n].state == ENET_PEER_STATE_CONNECTED) send_stamped(&host->peers[n], numbers[n]++);
		for (ENetEvent event; enet_host_service(host, &event, 0) > 0;) {
			if (event.type == ENET_EVENT_TYPE_CONNECT) never_throttle(event.peer);
			if (event.type == ENET_EVENT_TYPE_RECEIVE && enet_peer_send(event.peer, 0, event.packet) < 0) fail("cannot echo");
		}
	}
}

static struct {
	ENetHost *host;
	ENetPeer *peer;
	uint32_t next;
} clients[MAX_CLIENTS];

static int wrong, received, capacity;
static int64_t *delays;

static void check(int n, const ENetPacket *packet) {
	uint32_t number;
	int64_t at;
	if (packet->dataLength != (feeding ? FEED_SIZE : ECHO_SIZE)) {
		wrong++;
		return;
	}
	memcpy(&number, packet->data, 4);
	memcpy(&at, packet->data + 4, 8);
	int differs = feeding && number != clients[n].next;
	for (size_t i = 12; i < packet->dataLength; i++) differs |= packet->data[i] != (uint8_t)(number + i);
	wrong += differs;
	clients[n].next = number + 1;
	if (received == capacity && !(delays = realloc(delays, (capacity = 2 * capacity + 1024) * sizeof *delays))) fail("out of memory");
	delays[received++] = (now() - at) / 1000;
}

static void service(int n) {
	for (ENetEvent event; enet_host_service(clients[n].host, &event, 0) > 0;) {
		if (event.type == ENET_EVENT_TYPE_DISCONNECT) fail("disconnected");
		if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
		check(n, event.packet);
		enet_packet_destroy(event.packet);
	}
}

static void sleep_until(int64_t at) {
	struct timespec t = {at / (1000 * MILLISECOND), at % (1000 * MILLISECOND)};
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
}

static void connect_all(int port, int count) {
	for (int n = 0; n < count; n++) {
		clients[n].host = open_host(1);
		ENetAddress server = {clients[n].host->address.host, port};
		clients[n].peer = enet_host_connect(clients[n].host, &server, 1, 0);
	}
	for (int connected = 0; connected < count; sleep_until(now() + MILLISECOND)) {
		connected = 0;
		for (int n = 0; n < count; n++) {
			service(n);
			connected += clients[n].peer->state == ENET_PEER_STATE_CONNECTED;
		}
	}
}

static void play(int port, int count, int64_t warm_up, int64_t window) {
	if (count > MAX_CLIENTS) fail("too many clients");
	connect_all(port, count);
	const int64_t slot = FRAME / PHASES, first = warm_up / slot, last = (warm_up + window) / slot, start = now();
	struct pollfd dismissal = {0, POLLIN, 0};
	for (int64_t i = 0; poll(&dismissal, 1, 0) == 0; i++) {
		sleep_until(start + i * slot);
		if (i == first) {
			received = 0;
			puts("ready");
		} else if (i == last) {
			printf("%d", wrong);
			for (int k = 0; k < received; k++) printf(" %lld", (long long)delays[k]);
			puts("");
		}
		for (int n = 0; n < count; n++) {
			int due = n % PHASES == i % PHASES;
			if (!feeding && due && i < last) send_stamped(clients[n].peer, i / PHASES);
			if (feeding || due) service(n);
		}
	}
}

int main(int argc, char **argv) {
	if ((argc != 3 && argc != 7) || enet_initialize() != 0) fail("cannot start");
	setvbuf(stdout, NULL, _IOLBF, 0);
	feeding = strcmp(argv[2], "feed") == 0;
	if (argc == 3) serve();
	else play(atoi(argv[3]), atoi(argv[4]), atoi(argv[5]) * MILLISECOND, atoi(argv[6]) * MILLISECOND);
	return 0;
}
