package schema

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
)

func layoutFor[T any](t *testing.T) *Layout {
	t.Helper()
	l, err := Compile(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// onParent returns a child in the world, with its numbers rounded.
func onParent[P, C any](t *testing.T, parent P, child C) string {
	t.Helper()
	above, below := layoutFor[P](t), layoutFor[C](t)
	frame, local := above.Pose(Value(&parent)), below.Pose(Value(&child))
	if back := frame.Times(local).Within(frame); math.Abs(back.Position[0]-local.Position[0]) > 1e-12 || arc(back.rotation, local.rotation) > 1e-12 {
		t.Errorf("%v came back as %v", local, back)
	}
	below.SetPose(Value(&child), frame.Times(local))
	return strings.ReplaceAll(fmt.Sprintf("%.2f", any(child)), "-0.00", "0.00")
}

func TestPosesCompose(t *testing.T) {
	type flat struct {
		X, Y float64 `wire:"pos"`
		Aim  float64 `wire:"angle,axis=none"`
		Turn float64 `wire:"angle,range=0..360"`
	}
	type yawed struct {
		Pos [3]float64 `wire:"pos"`
		Yaw float32    `wire:"angle"`
	}
	type compass struct {
		Pos     [3]float64 `wire:"pos"`
		Pitch   float64    `wire:"angle"`
		Bearing float64    `wire:"angle,axis=-z"`
	}
	type realLast struct {
		Pos  [3]float64 `wire:"pos"`
		Turn [4]float64 `wire:"quat"`
	}
	type realFirst struct {
		Pos  [3]float64                   `wire:"pos"`
		Turn struct{ W, X, Y, Z float64 } `wire:"quat"`
	}
	const h = math.Sqrt2 / 2
	aboutX := realFirst{Pos: [3]float64{0, 1, 0}}
	aboutX.Turn.W, aboutX.Turn.X = h, h
	aboutZ := realLast{[3]float64{5, 0, 0}, [4]float64{0, 0, h, h}}
	east := [3]float64{1, 0, 0}
	for _, c := range [][2]string{
		{onParent(t, flat{10, 0, 1, 90}, flat{2, 0, 3, 300}), "{10.00 2.00 3.00 30.00}"},
		{onParent(t, yawed{Yaw: math.Pi / 2}, yawed{east, 0.5}), "{[0.00 0.00 -1.00] 2.07}"},
		{onParent(t, compass{Pitch: 1, Bearing: math.Pi / 2}, compass{Pos: east}), "{[0.00 -1.00 0.00] 0.00 1.57}"},
		{onParent(t, aboutZ, aboutX), "{[4.00 0.00 0.00] {0.50 0.50 0.50 0.50}}"},
		{onParent(t, aboutX, aboutZ), "{[5.00 1.00 0.00] [0.50 -0.50 0.50 0.50]}"},
		{onParent(t, aboutZ, flat{X: 1}), "{5.00 1.00 0.00 90.00}"},
		{onParent(t, realLast{Pos: east}, realLast{Pos: east}), "{[2.00 0.00 0.00] [0.00 0.00 0.00 1.00]}"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestAnIntegerAngleWrapsAsItComposes(t *testing.T) {
	type dial struct {
		X, Y int16 `wire:"pos"`
		Turn uint8 `wire:"angle"`
	}
	l := layoutFor[dial](t)
	parent, child := dial{Turn: 192}, dial{X: 7, Turn: 65}
	if l.SetPose(Value(&child), l.Pose(Value(&parent)).Times(l.Pose(Value(&child)))); child != (dial{0, -7, 1}) {
		t.Errorf("got %+v", child)
	}
}

type held struct {
	On    uint64  `wire:"parent"`
	X, Y  float64 `wire:"pos"`
	Glint float64 `wire:"lerp"`
}

func TestNothingLiesBetweenTwoParents(t *testing.T) {
	l := layoutFor[held](t)
	ashore, aboard := held{0, 100, 0, 0}, held{1, 2, 0, 1}
	var got held
	if l.Blend(Value(&got), Value(&ashore), Value(&aboard), 0.5); got != (held{0, 100, 0, 0.5}) {
		t.Errorf("the blend is %+v", got)
	}
	got = aboard
	if l.Shift(Value(&got), Value(&ashore), Value(&held{0, 101, 0, 1}), 1); got != (held{1, 2, 0, 2}) {
		t.Errorf("an error from ashore made it %+v", got)
	}
}

func TestMistakesWithParentsAreNamed(t *testing.T) {
	for want, options := range map[string][]Option{
		"range that starts below zero": {Tag("X", "range=0..10")},
		"remove owner or server":       {Tag("On", "owner")},
		"a parent is an entity's ID":   {Tag("Glint", "parent")},
		"needs a position":             {Tag("X", "-"), Tag("Y", "-")},
		"write x, y or z":              {Tag("Glint", "angle,axis=up")},
		"or add angle":                 {Tag("Glint", "axis=x")},
	} {
		if _, err := Compile(reflect.TypeFor[held](), options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, typ := range []reflect.Type{reflect.TypeFor[[2]uint64](), reflect.TypeFor[[]uint64]()} {
		if _, err := Compile(typ, Tag("", "parent")); err == nil || !strings.Contains(err.Error(), "one parent") {
			t.Errorf("%v: %v", typ, err)
		}
	}
}
