package cold

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
)

// HomeOf is where a gateway's objects are in a tier.
func HomeOf(tier, gateway string) manifest.Home {
	return manifest.Home{Tier: tier, Prefix: EscapeName(gateway) + "/"}
}

// ListGateways finds the objects of the gateways that a name picks, in which * is any characters. It reads none.
func (t *Tiers) ListGateways(ctx context.Context, tier, gateways string) (listed []reader.Listed, err error) {
	home := HomeOf(tier, gateways)
	if strings.Contains(gateways, "*") {
		home.Prefix = ""
	}
	err = t.list(ctx, home, func(object manifest.Object, uploaded time.Time) {
		if named, ok := readName(object); ok && scan.MatchesAny([]string{gateways}, named.Gateway) {
			named.Uploaded = uploaded
			listed = append(listed, named)
		}
	})
	return listed, err
}

// readName is the inverse of newName, for a name that fits namePattern.
func readName(object manifest.Object) (listed reader.Listed, ok bool) {
	elements := strings.Split(object.Name, "/")
	stamps := strings.Split(elements[2], "-")
	gateway, badGateway := url.PathUnescape(elements[0])
	stream, badStream := url.PathUnescape(elements[1])
	newest, badNewest := time.Parse(stampLayout, stamps[0])
	oldest, badOldest := time.Parse(stampLayout, stamps[1])
	listed = reader.Listed{Object: object, Gateway: gateway, Stream: stream, Oldest: oldest.UnixNano(), Newest: newest.Add(time.Second - 1).UnixNano()}
	return listed, badGateway == nil && badStream == nil && badNewest == nil && badOldest == nil
}

// gatewayOf is the name that a segment is uploaded under. What a deletion or a repair has left of an
// object keeps that object's.
func gatewayOf(seg *manifest.Segment, own string) string {
	former, _ := url.PathUnescape(strings.TrimSuffix(seg.Prefix, "/")) // a listing passes over names that fail here
	return cmp.Or(former, own)
}

// ReadName reads what an object's name says of it. It reports false for a name that no upload has.
func ReadName(object manifest.Object) (reader.Listed, bool) {
	if !namePattern.MatchString(object.Name) {
		return reader.Listed{}, false
	}
	listed, ok := readName(object)
	// Any other spelling, such as "..", could lead out of the gateway's folder.
	return listed, ok && strings.HasPrefix(object.Name, EscapeName(listed.Gateway)+"/"+EscapeName(listed.Stream)+"/")
}
