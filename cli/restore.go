package cli

import (
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/text/units"
)

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Bring a replaced gateway's records back from the bucket",
		Long: `Bring a replaced gateway back from the bucket alone. Only indexes are downloaded: the records stay
in the cold tier, and queries find them there. What the old gateway never uploaded is not in the bucket.
The folder may have records of its own, or be a backup of the old gateway's.

The objects are only read until you run it with --take-over, which you can also do later. From then on
retention and 'delete' remove them, so the old gateway must be gone for good. If it has uploaded lately,
you are asked first.

Encrypted objects need a recovery key, once. The folder gets the old gateway's own keys with it, and does not keep it.`,
		Example: `  edgelog restore --cold 's3://logs/edge?endpoint=https://minio.example.com' --gateway plant-7
  edgelog restore --cold file:///mnt/usb/logs --gateway plant-7 --take-over
  edgelog restore --gateway plant-7 --identity recovery.key`,
		Args: cobra.NoArgs,
	}
	addColdFlag(cmd)
	addSettings(cmd.Flags(), "identity")
	cmd.Flags().String("gateway", "", "restore the gateway of this `NAME` (default this one's, or the only one in the bucket)")
	params := addParams(cmd, api.RestoreParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadBucketConfig(cmd)
		if err != nil {
			return err
		}
		if tier := cfg.ColdURL(); cmd.Flag("cold").Changed || serverAddress(cmd) == "" && tier != "" {
			params.Set("cold", tier)
		} else if serverAddress(cmd) == "" && !exists(cfg.Data) { // or else serve may know it
			return errNoBucket
		}
		if cmd.Flag("gateway").Changed {
			params.Set("gateway", cfg.Gateway)
		}
		identity, err := identityToSend(cmd, cfg)
		if err != nil {
			return err
		}
		var result api.RestoreResult
		err = withClient(cmd, creating, func(c *client.Client) error {
			err := c.Post(cmd.Context(), "restore", params, []byte(identity), &result)
			if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Status != http.StatusConflict {
				return err
			}
			notef("%v.", err)
			if !confirm("Take over all the same?") {
				notef("Nothing was restored.")
				return errFailed
			}
			params.Set("yes", "true")
			return c.Post(cmd.Context(), "restore", params, []byte(identity), &result)
		})
		if err == nil {
			err = printRestore(result, format, result.Name == cfg.Gateway && !cmd.Flag("gateway").Changed)
		}
		if err != nil {
			return err
		}
		if identity != "" && result.Keys == 0 {
			notef("The bucket has no backup of that gateway's keys which this recovery key opens. " +
				"If its objects are encrypted and the key is the right one, this gateway needs it as its identity_file.")
		}
		return reportGaps(result.Incomplete)
	}
	return cmd
}

// identityToSend is the recovery key for whichever process holds the folder. It never crosses the network.
func identityToSend(cmd *cobra.Command, cfg *config.Config) (string, error) {
	if serverAddress(cmd) != "" {
		return "", nil
	}
	return cfg.Identity()
}

func printRestore(r api.RestoreResult, format *reportFormat, isOwn bool) error {
	if format.isJSON() {
		return printJSON(r)
	}
	if r.Objects == 0 && len(r.Incomplete) == 0 {
		return printf("The bucket no longer has any records of %s.", r.Name)
	}
	if r.Records == 0 {
		return printf("No records of %s could be restored.", r.Name)
	}
	err := printf("Restored %s of %s, from %s to %s. They stay in the cold tier (%s).",
		units.Count(r.Records, "record"), r.Name, localTime(r.Oldest), localTime(r.Newest), units.FormatSize(r.Bytes))
	for _, tier := range r.MovedFrom {
		notef("This folder knew the objects in %s, and now uses the new URL. If that is a copy, nothing deletes the originals.", tier)
	}
	if r.Shared > 0 {
		notef("This folder is a copy of that gateway's, and now reads %s of its own from the bucket. It keeps those that the bucket lacks, "+
			"so repeat any 'delete' that was run on either since the copy was made.", units.Count(r.Shared, "record"))
	}
	if r.Erased > 0 {
		notef("It has erased %s that the old gateway had deleted.", units.Count(r.Erased, "record"))
	}
	for _, pending := range r.PendingRetentions {
		if pending.Deletes.Records > 0 {
			notef("The retention of %s in stream %s waits for %s of running time, and then deletes %s, from the bucket too. To keep them, lengthen it.",
				pending.Retention, pending.Stream, units.FormatDuration((time.Duration(pending.Seconds) * time.Second).Round(time.Minute)), units.Count(pending.Deletes.Records, "record"))
		}
	}
	if r.Deletions > 0 {
		notef("That count is from before %s that the old gateway did not finish. No answer shows those records, and after --take-over, "+
			"'serve' or 'edgelog delete --finish' erases them.", units.Count(r.Deletions, "deletion"))
	}
	if !r.TakenOver {
		notef("Retention and 'delete' leave these objects alone. Once the old gateway is gone for good, run this again with --take-over.")
	}
	if !isOwn {
		notef("To go on uploading beside them, this gateway must be named %q too.", r.Name)
	}
	return err
}
