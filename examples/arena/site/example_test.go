package site_test

import (
	"fmt"
	"io/fs"

	"github.com/tickwire/tickwire/examples/arena/site"
)

func ExampleFiles() {
	fmt.Println(fs.Glob(site.Files(), "*.html"))
	// Output: [index.html] <nil>
}
