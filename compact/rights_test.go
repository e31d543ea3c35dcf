package compact_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"edgelog/cold"
	"edgelog/internal/testkit/s3test"
	"edgelog/store"
)

func confinedGateway(t *testing.T, actions []string) (g *gateway, url string) {
	url, keys := s3test.StartConfined(t, "plant-7", actions)
	g = newGateway(t, keys)
	g.options.Gateway = "plant-7"
	g.SetOptions(g.options)
	return g, url
}

func TestKeysConfinedToTheGatewaysPrefixAreEnough(t *testing.T) {
	g, url := confinedGateway(t, s3test.Actions)
	g.writeSegment(0, 0)
	g.copyAll(url)
	g.removeObjects(url)
	g.wantFlush(url, 0, 2, 1)
	g.close()
	g.check(os.Remove(filepath.Join(g.dir, "catalog.db")))
	g.open()
	g.check(g.Relist(g.Context()))
	g.wantAllRecords()
	if _, err := g.Forget(g.Context(), url, true); !errors.Is(err, store.ErrInvalid) {
		t.Errorf("forgetting a tier that answers: %v", err)
	}
	g.check(g.db.Discard(g.Context(), g.db.Segments()[0].ID))
	g.check(g.FinishErasing(g.Context()))
	g.wantObjects(url, 0)
	if _, err := g.tiers.ListGateways(g.Context(), url, "*"); err == nil || !strings.Contains(err.Error(), "s3:ListBucket") {
		t.Errorf("listing all gateways gave %v", err)
	}
}

func TestConfinedKeysAreEnoughToEncrypt(t *testing.T) {
	g, url := confinedGateway(t, s3test.Actions)
	identity, recipient, err := cold.NewIdentity()
	g.check(err)
	g.tiers.SetAccess(cold.Options{Keys: g.keys, EncryptTo: []string{recipient}})
	g.writeSegment(0, 0)
	g.wantFlush(url, 0, 2, 1)
	g.wantAllRecords()
	if found, err := g.tiers.InheritKeys(g.Context(), cold.HomeOf(url, "plant-7"), identity); found != 1 || err != nil {
		t.Errorf("found %d keys; error: %v", found, err)
	}
	if _, err := g.tiers.InheritKeys(g.Context(), cold.HomeOf(url, "plant-8"), identity); err == nil {
		t.Error("the keys reach another gateway's backups")
	}
}

func TestMissingRightIsNamed(t *testing.T) {
	for i, missing := range s3test.Actions {
		t.Run(missing, func(t *testing.T) {
			g, url := confinedGateway(t, slices.Delete(slices.Clone(s3test.Actions), i, i+1))
			g.write(0)
			_, err := g.flush(url, 0)
			if err == nil {
				g.check(g.db.Discard(g.Context(), g.db.Segments()[0].ID))
				_, err = g.Purge(g.Context())
			}
			if err == nil || strings.Contains(err.Error(), "unreachable") || !strings.Contains(err.Error(), "allow the keys "+missing+" on ") || !strings.Contains(err.Error(), "/edge/plant-7/") {
				t.Errorf("error: %v", err)
			}
		})
	}
}
