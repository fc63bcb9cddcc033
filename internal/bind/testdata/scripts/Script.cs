// Plays the script of script_test.go.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Tickwire.Quest;

static class Script
{
    static void Say(params object[] words) => Console.WriteLine(string.Join(" ", words.Select(w => w is bool b ? (b ? "true" : "false") : w)));

    static void Check(bool truth, string what)
    {
        if (!truth) throw new Exception("it is false that " + what);
    }

    static T Failure<T>(Action attempt) where T : Exception
    {
        try { attempt(); }
        catch (T e) { return e; }
        throw new Exception("it did not fail");
    }

    static TickwireException Failure(Action attempt) => Failure<TickwireException>(attempt);

    static T Wait<T>(Task<T> task) => task.GetAwaiter().GetResult();

    static void Until(Client client, Func<bool> done)
    {
        for (client.Update(); !done(); client.Update())
        {
            if (client.Error != null) throw client.Error;
            Thread.Sleep(4);
        }
    }

    static T Settled<T>(Client client, Task<T> task)
    {
        Until(client, () => task.IsCompleted);
        return Wait(task);
    }

    static Client Join(string server, string room, string name) =>
        Wait(Client.ConnectAsync(new GrantSource { DevServer = server, Room = room }, new ClientOptions { Join = new Knock { Name = name } }));

    static void PlayRoom(string server, string room)
    {
        var refusal = Failure(() => Join(server, room, ""));
        Say("refused", refusal.Code == ErrorCode.Refused, refusal.Reason);
        var client = Join(server, room, "Åda ☃");
        Say("welcome", client.Welcome.Text, client.Welcome.Seed, client.TickRate);
        Say("constants", Constants.Title, Constants.Gravity, Constants.Largest);

        var events = new SortedSet<string>(StringComparer.Ordinal);
        int corrections = 0, changes = 0;
        ulong bullet = 0;
        client.OnCorrection += c => corrections += c.InputMissed ? 0 : 1;
        client.Players.OnSpawn += (id, p) => events.Add($"spawn {p.Name}");
        client.Players.OnChange += (id, p) => changes++;
        client.Bullets.OnSpawn += (id, b) => bullet = id;
        client.Bullets.OnDespawn += (id, b) => events.Add(id == bullet && id > 1UL << 53 ? "bullet gone true" : "bullet gone false");
        client.Boom.OnReceive += at => events.Add($"boom {at.X} {at.Y}");
        client.Chat.OnReceive += text => events.Add($"chat {text}");
        client.Map.OnChange += level => events.Add($"map {level.Name}");
        client.Ground.OnChange += r => { if (r.Width == 1) events.Add($"tile {r.X} {r.Y}"); };
        client.OnChestsItemsChange += c => events.Add($"item {c.Key} {c.Kind.ToString().ToLower()} {c.Before?.Count ?? 0} {c.After?.Count ?? 0}");
        client.OnChestsLogChange += c => events.Add($"log {c.Key} {c.After}");
        Entity<Player> me = default(Entity<Player>);
        Entity<Place> cursor = default(Entity<Place>);
        Until(client, () => client.Status == ClientStatus.Playing && client.Players.TryGetMine(out me) && client.Cursors.TryGetMine(out cursor) && client.Chests.Count == 1);
        Until(client, () => client.Stats.InputMargin > TimeSpan.Zero);

        bool ahead = false;
        client.Pad.Set(new Controls { X = 1 });
        Until(client, () =>
        {
            float latest = client.Players.Latest()[0].State.X;
            ahead |= client.Players.TryGet(me.Id, out me) && me.State.X > latest;
            return latest == Constants.Wall;
        });
        client.Pad.OnStale += (seat, press) => client.Pad.Set(press);
        client.Pad.Set(new Controls { Fire = true });
        Until(client, () => events.Any(e => e.StartsWith("bullet")) && client.Players.Latest()[0].State.Shots == 1);
        client.Chat.Send("héllo");
        var order = new Order { Wanted = new Dictionary<string, ushort> { { "gem", 9 }, { "axe", 3 } } };
        Say("receipt", string.Join(",", Settled(client, client.Trade.CallAsync(order))));
        var rejection = Failure(() => Settled(client, client.Trade.CallAsync(new Order())));
        Say("rejected", rejection.Code == ErrorCode.Rejected, rejection.Reason);
        cursor.State.X = 33;
        client.Cursors.Write(cursor.Id, cursor.State);
        Say("written", client.Cursors.First().State.X);
        Until(client, () => client.Cursors.Latest()[0].State.X == 33 && client.Score.Value.Round == 3 && events.Contains("log 1 300"));

        foreach (var e in client.Players)
        {
            Player p = e.State;
            Say("player", e.Id == me.Id, e.Owner == client.Id, p.X, p.Y, p.Name, p.Weapon == Weapon.Sword, string.Join(" ", p.Slots), p.Shots, p.Class);
        }
        foreach (Chest c in client.Chests.Select(e => e.State))
        {
            Say("chest", string.Join(" ", c.Items.Select(item => $"{item.Key}={item.Value.Count}")), string.Join(" ", c.Log), c.Key, c.Wait.TotalMilliseconds, c.Weight);
        }
        foreach (var lamp in client.Lamps)
        {
            client.Boats.TryGet(lamp.State.On, out Entity<Place> boat);
            Say("lamp", lamp.State.X, lamp.State.Y, boat.State.X, client.Lamps.IsGliding(lamp.Id));
        }
        Say("score", client.Score.Value.Round, client.Score.Value.Leader.Name);
        Say("map", client.Map.Value.Name, string.Join(" ", client.Map.Value.Rows));
        var tiles = new List<Tile>();
        client.Ground.Read(new GridRegion { X = 1, Width = 2, Height = 2 }, tiles);
        Say("ground", client.Ground.Bounds.Width, string.Join(" ", tiles.Select(t => t.Depth)), client.Ground[37, 20].Depth, client.Ground.Has(2, 1), client.Ground.Has(-1, 0));
        foreach (string line in events) Say(line);
        Say("predicted", ahead, changes > 0, "corrections", corrections);

        CheckSteadyFrames(client, tiles);
        Check(Failure(() => client.Pad.Set(new Controls(), 1)).Code == ErrorCode.Invalid, "a missing seat is refused");
        client.Chat.Send("bye");
        Until(client, () => client.Error != null);
        Say("kicked", client.Error.Code == ErrorCode.Kicked, client.Error.Reason);
        client.Dispose();
        client.Dispose();
        Failure<ObjectDisposedException>(client.Update);

        using (var again = Join(server, room, "Bo"))
        {
            Until(again, () => again.Players.TryGetMine(out me));
            Say("again", me.State.Name);
            CheckSignals(again);
            again.Pad.Set(new Controls { Crash = true });
            Check(Failure(() => Until(again, () => false)).Code == ErrorCode.Panic, "a panic is an error");
        }
    }

    // A correction allocates, and a busy machine causes some. So the player walks to and fro until a walk has none.
    static void CheckSteadyFrames(Client client, List<Tile> tiles)
    {
        long allocated = AllocatedByWalk(client, tiles, -1);
        for (int walk = 1; allocated > 0 && walk < 50; walk++) allocated = AllocatedByWalk(client, tiles, (sbyte)(walk % 3 == 2 ? 1 : -1));
        Check(allocated == 0, $"steady frames allocate nothing, as they took {allocated} bytes");
    }

    static long AllocatedByWalk(Client client, List<Tile> tiles, sbyte way)
    {
        long before = 0, sum = 0;
        for (int frame = 0; frame < 40; frame++)
        {
            if (frame == 5) before = GC.GetAllocatedBytesForCurrentThread();
            client.Pad.Set(new Controls { X = way });
            client.Update();
            foreach (var e in client.Players) sum += e.State.Name.Length + e.State.Slots[0];
            foreach (var e in client.Chests) sum += e.State.Items["gem"].Count + e.State.Log.Count;
            client.Players.TryGetMine(out Entity<Player> me);
            client.Ground.Read(new GridRegion { Width = 2, Height = 2 }, tiles);
            sum += client.Score.Value.Leader.Name.Length + client.Map.Value.Rows.Length + client.Stats.Transport.Length + (int)client.Status;
            Thread.Sleep(4);
        }
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        Check(sum > 0, "the frames read something");
        return allocated;
    }

    // Both runtimes use signals: for a null reference, and to stop threads for the collector.
    static void CheckSignals(Client client)
    {
        Task collecting = Task.Run(() => { for (int i = 0; i < 20; i++) GC.Collect(); });
        string nothing = null;
        do
        {
            client.Update();
            Failure<NullReferenceException>(() => nothing.GetHashCode());
        }
        while (!collecting.IsCompleted);
    }

    static void PlayMatch(string server, string pool)
    {
        using (var matchmaker = Matchmaker.Open(server + "/match"))
        {
            Say("unauthorized", Failure(() => Wait(matchmaker.StatusAsync())).Code == ErrorCode.Unauthorized);
            MatchLogin login = Wait(matchmaker.GuestAsync("Åda"));
            Failure<OperationCanceledException>(() => Wait(matchmaker.PlayAsync(new MatchRequest { Pool = "alone" }, new CancellationTokenSource(100).Token)));
            Match match = Wait(matchmaker.PlayAsync(new MatchRequest { Pool = pool }));
            Check(match.Created?.Year > 2000 && match.Ended == null, "times are dates");
            using (Session session = Wait(Session.AcceptMatchAsync(Wait(matchmaker.AccessAsync(match.Id)).Invitation.Value)))
            {
                ulong hash = 0;
                session.OnConfirm += f => { if (f.Frame == 60) hash = f.Hash; };
                session.OnEffect += e => Say("effect", e.Kind, e.Player, e.Value);
                while (session.Agreed <= 60)
                {
                    session.Update(new Controls { X = (sbyte)(session.Frame % 3 == 0 ? 0 : 1) });
                    if (session.Error != null) throw session.Error;
                    Thread.Sleep(4);
                }
                Say("match", login.Player.Name, match.Teams.Count, session.Players.Count, session.View.Current.Pulls[session.Player(0)] > 0);
                Say("hash", hash);
            }
        }
    }

    static void ReadCrowd(string server)
    {
        var times = new List<long>();
        using (var client = Join(server, "crowd", "reader"))
        {
            Until(client, () =>
            {
                long start = Stopwatch.GetTimestamp();
                int count = 0;
                foreach (var e in client.Crowd) if (e.State.X + e.State.Y >= 0) count++;
                if (count == 1000) times.Add(Stopwatch.GetTimestamp() - start);
                return times.Count == 600;
            });
        }
        times.Sort();
        Say(times[60] * 1000000000 / Stopwatch.Frequency);
    }

    static void Main(string[] args)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        Console.OutputEncoding = new UTF8Encoding(false);
        if (args[1] == "crowd")
        {
            ReadCrowd(args[0]);
            return;
        }
        PlayRoom(args[0], args[1]);
        PlayMatch(args[0], args[1]);
    }
}
