package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"edgelog/cold"
	"edgelog/internal/vfs"
)

func keygenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keygen",
		Short: "Make a recovery key for an encrypted cold tier",
		Long: `Write a new recovery key to a file, and print its recipient, which is no secret. Put the recipient in each
gateway's encrypt_to, and keep the file somewhere safe and off the gateways: it reads all that they upload,
and it is the only way to read what a lost gateway uploaded. The key is an identity of the age program.`,
		Example: `  edgelog keygen --output recovery.key`,
		Args:    cobra.NoArgs,
	}
	output := cmd.Flags().StringP("output", "o", "", "write the key to this new `FILE`")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *output == "" || *output == "-" {
			return usagef("name the key's file with --output")
		}
		identity, recipient, err := cold.NewIdentity()
		if err != nil {
			return err
		}
		err = writeNewSecret(*output, fmt.Sprintf("# public key: %s\n%s\n", recipient, identity))
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and a key is never overwritten: name another file", *output)
		} else if err != nil {
			return fmt.Errorf("cannot write the key: %w", err)
		}
		return printf("%s", recipient)
	}
	return cmd
}

// writeNewSecret durably makes a file that only its owner can read.
func writeNewSecret(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close(), vfs.FS{}.SyncFolder(filepath.Dir(path))); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
