// Package access says what the holder of a token may do.
package access

import (
	"context"
	"slices"
	"strings"

	"edgelog/internal/storage/scan"
)

// Rights is a set of rights. None of them implies another.
type Rights uint8

// The rights.
const (
	Write Rights = 1 << iota // store records
	Read                     // see records and the gateway's state
	Admin                    // change or erase what is stored, and send it elsewhere

	All = Write | Read | Admin
)

var rightNames = [...]string{"write", "read", "admin"}

func (r Rights) String() string {
	var names []string
	for i, name := range rightNames {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// ParseRight returns no rights for an unknown name.
func ParseRight(name string) Rights {
	if i := slices.Index(rightNames[:], strings.ToLower(name)); i >= 0 {
		return 1 << i
	}
	return 0
}

// A Grant is what one caller may do. The zero value allows nothing.
type Grant struct {
	Name    string
	Rights  Rights
	Views   []string // if any, only these
	Devices []string // if any, only these; * stands for any run of characters

	// IsHub marks a gateway's hub. IsOpenPort then says that the hub's own caller was Local.
	IsHub, IsOpenPort bool
}

// Owner is the grant of whoever can open the data folder's socket.
var Owner = &Grant{Rights: All}

// Has reports whether the caller has all of some rights.
func (g *Grant) Has(rights Rights) bool { return g.Rights&rights == rights }

// Confined reports whether the caller may see only some views or devices.
func (g *Grant) Confined() bool { return len(g.Views) > 0 || len(g.Devices) > 0 }

// AllowsView reports whether the caller may use a view.
func (g *Grant) AllowsView(name string) bool {
	return len(g.Views) == 0 || slices.Contains(g.Views, name)
}

// Narrow keeps a query to the caller's devices, whichever ones it asks for.
func (g *Grant) Narrow(q *scan.Query) { q.AmongDevices = g.Devices }

type grantKey struct{}

// With returns a context whose caller has the grant.
func With(ctx context.Context, g *Grant) context.Context {
	return context.WithValue(ctx, grantKey{}, g)
}

// Of returns the grant of a request's caller. It allows nothing if none was given.
func Of(ctx context.Context) *Grant {
	if g, ok := ctx.Value(grantKey{}).(*Grant); ok {
		return g
	}
	return &Grant{}
}
