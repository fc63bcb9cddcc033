package fixed

import (
	"math"
	"math/big"
	"testing"
)

var edges = []Num{0, 1, -1, Half, -Half, One, -One, One + 1, Max, Max - 1, Min, Min + 1, 1 << 47, -1 << 48}

// pairs yields the edge values against each other, then numbers of every size.
func pairs(yield func(a, b Num) bool) {
	for _, a := range edges {
		for _, b := range edges {
			yield(a, b)
		}
	}
	r := Rand(1)
	for range 20000 {
		yield(Num(r.Uint64())>>r.IntN(64), Num(r.Uint64())>>r.IntN(64))
	}
}

func saturated(n *big.Int) Num {
	if n.IsInt64() {
		return Num(n.Int64())
	}
	return limit(n.Sign() < 0)
}

func TestArithmeticMatchesBigIntegers(t *testing.T) {
	one := big.NewInt(int64(One))
	for a, b := range pairs {
		x, y := big.NewInt(int64(a)), big.NewInt(int64(b))
		check := func(name string, got Num, want *big.Int) {
			if got != saturated(want) {
				t.Fatalf("%s(%d, %d) = %d, want %d", name, a, b, got, saturated(want))
			}
		}
		check("Add", a.Add(b), new(big.Int).Add(x, y))
		check("Sub", a.Sub(b), new(big.Int).Sub(x, y))
		check("Abs", a.Abs(), new(big.Int).Abs(x))
		product := new(big.Int).Mul(x, y)
		product.Add(product, big.NewInt(int64(Half)*int64(product.Sign())))
		check("Mul", a.Mul(b), product.Quo(product, one))
		wide := new(big.Int).Mul(x, one)
		check("scaled", a.scaled(), wide)
		if b != 0 {
			check("Div", a.Div(b), new(big.Int).Quo(wide, y))
		}
		if a >= 0 {
			check("Sqrt", a.Sqrt(), new(big.Int).Sqrt(wide))
		}
		squares := new(big.Int).Add(new(big.Int).Mul(x, x), new(big.Int).Mul(y, y))
		check("Len", Vec2{a, b}.Len(), squares.Sqrt(squares))
	}
}

func TestTrigonometryIsWithinOneStep(t *testing.T) {
	near := func(name string, a, got Num, want float64) {
		if math.Abs(got.Float()-want) > Epsilon.Float() {
			t.Fatalf("%s(%v) = %v, want %v", name, a, got, want)
		}
	}
	for a, b := range pairs {
		angle, unit := a%(1000*One), a%(One+1)
		near("Sin", angle, Sin(angle), math.Sin(angle.Float()))
		near("Cos", angle, Cos(angle), math.Cos(angle.Float()))
		near("Atan2", a, Atan2(a, b), math.Atan2(a.Float(), b.Float()))
		if got, want := Asin(unit), math.Asin(unit.Float()); math.Abs(got.Float()-want) > 2*Epsilon.Float() {
			t.Fatalf("Asin(%v) = %v, want %v", unit, got, want)
		}
		if length := (Vec2{a, b}).Unit().Len(); (a != 0 || b != 0) && (length-One).Abs() > 16 {
			t.Fatalf("the unit of (%d, %d) has length %v", a, b, length)
		}
	}
}

func TestValues(t *testing.T) {
	for i, c := range [][2]Num{
		{One.Div(0), Max}, {(-One).Div(0), Min}, {Num(0).Div(0), 0}, {(-One).Sqrt(), 0},
		{Float(math.NaN()), 0}, {Float(math.Inf(1)), Max}, {Float(-1e30), Min}, {Float(-1.5), -One - Half},
		{Ratio(3, 4), 3 * One / 4}, {(-Half).Floor(), -One}, {(-Half).Ceil(), 0}, {Half.Round(), One},
		{One.Toward(Int(5), Half), One + Half}, {One.Toward(0, Int(3)), 0}, {One.Lerp(Int(3), Half), Int(2)},
		{Pi, Float(math.Pi)}, {HalfPi, Float(math.Pi / 2)}, {TwoPi, Float(2 * math.Pi)},
		{Acos(-Int(2)), Pi}, {Tan(Pi / 4).Round(), One}, {Vec2{One, 0}.Rotate(HalfPi).Y, One},
		{Vec3{X: One}.Cross(Vec3{Y: One}).Z, One}, {Vec3{Int(2), Int(3), Int(6)}.Len(), Int(7)},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
	for n, want := range map[Num]string{
		0: "0", -Half: "-0.5", 1: "0.0000000002", One - 1: "0.9999999998", Min: "-2147483648", Int(10): "10",
	} {
		if n.String() != want {
			t.Errorf("got %s, want %s", n, want)
		}
	}
}

func TestRand(t *testing.T) {
	var r Rand
	if got := r.Uint64(); got != 0xE220A8397B1DCDAF {
		t.Errorf("the first draw from seed 0 is %#x, which is not SplitMix64's", got)
	}
	var counts [6]int
	for range 60000 {
		counts[r.IntN(6)]++
		if n := r.Between(-One, One); n < -One || n >= One {
			t.Fatalf("Between gave %v", n)
		}
	}
	for face, count := range counts {
		if count < 9600 || count > 10400 {
			t.Errorf("face %d came up %d times in 60000", face, count)
		}
	}
}
