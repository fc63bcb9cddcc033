package rating_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/rating"
)

func Example() {
	var newcomer rating.Rating
	veteran := rating.Rating{Value: 1700, Games: 80}
	after, err := rating.Elo{}.Update([]rating.Team{
		{Players: []rating.Rating{newcomer}, Score: 3},
		{Players: []rating.Rating{veteran}, Score: 1},
	}, time.Now())
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.1f %.1f\n", after[0][0].Value, after[1][0].Value)
	// Output: 1524.3 1675.7
}
