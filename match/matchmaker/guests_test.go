package matchmaker_test

import (
	"testing"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func TestARenamedGuestKeepsTheirRatingAndHistory(t *testing.T) {
	onEachStore(t, matchmaker.Config{Auth: logins}, func(w *world) {
		ctx := w.Context()
		guest := must(w.as("anyone").Guest(ctx, "Red"))(w).Player
		rename := func(name string) error {
			login, err := w.Client(guest).Rename(ctx, name)
			if err == nil {
				w.equal("the renamed guest", login.Player, match.Player{ID: guest.ID, Name: name})
				guest = login.Player
			}
			return err
		}
		play := func() match.Match {
			must(w.Client(guest).Queue(ctx, match.Request{}))(w)
			w.gives(rename("Queued"), match.ErrBusy)
			return w.play("duel", "rival")
		}
		leader := func() match.Standing { return must(w.as("rival").Leaderboard(ctx, "duel", 0, 1))(w).Standings[0] }

		must(w.report(play(), guest.ID))(w)
		want := leader()
		w.gives(rename("Green"), nil)
		want.Name = "Green"
		w.equal("the leader", leader(), want)

		// The result of a match that they left must not bring the old name back.
		left := play()
		w.gives(w.Client(guest).Leave(ctx, left.ID), nil)
		w.gives(rename("Blue"), nil)
		must(w.report(left, guest.ID))(w)
		w.equal("the leader", leader().Player, guest)
		w.equal("their matches", len(must(w.Client(guest).History(ctx, "", ""))(w).Matches), 2)

		w.gives(rename("a\nb"), match.ErrInvalid)
		w.gives(errOf(w.as("rival").Rename(ctx, "Mine")), match.ErrForbidden)
	})
}
