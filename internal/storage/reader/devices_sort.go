package reader

import (
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// sortRunDevices is how many devices are sorted at a time.
const sortRunDevices = 16 << 10

// A sortedRun is some devices of one gateway. They are encoded as a directory, which takes a tenth of
// the memory, though they are not in order of id.
type sortedRun struct {
	gateway string
	reader  *segment.DirectoryReader
	first   Device // of those that have yet to be emitted
}

// SortDevices emits in another order the devices that list gives, one gateway after another.
func SortDevices(list func(emit func(Device) error) error, compare func(a, b *Device) int, emit func(Device) error) error {
	var runs []*sortedRun // by their first device
	advance := func(run *sortedRun) error {
		if err := run.reader.Next(); err != nil || run.reader.Device.Records == 0 {
			return err
		}
		run.first = newDevice(run.gateway, &run.reader.Device)
		at, _ := slices.BinarySearchFunc(runs, run, func(a, b *sortedRun) int { return compare(&a.first, &b.first) })
		runs = slices.Insert(runs, at, run)
		return nil
	}
	var unsorted []*Device
	var packer pack.Packer
	endRun := func() error {
		slices.SortFunc(unsorted, compare)
		run := &sortedRun{gateway: unsorted[0].Gateway, reader: encodeDevices(&packer, unsorted).Reader()}
		unsorted = unsorted[:0]
		return advance(run)
	}
	err := list(func(d Device) (err error) {
		if len(unsorted) == sortRunDevices || len(unsorted) > 0 && unsorted[0].Gateway != d.Gateway {
			err = endRun()
		}
		unsorted = append(unsorted, &d)
		return err
	})
	if err == nil && len(unsorted) > 0 {
		err = endRun()
	}
	for err == nil && len(runs) > 0 {
		run := runs[0]
		runs = slices.Delete(runs, 0, 1)
		if err = emit(run.first); err == nil {
			err = advance(run)
		}
	}
	return err
}

// encodeDevices is the inverse of newDevice.
func encodeDevices(packer *pack.Packer, devices []*Device) segment.Directory {
	writer := segment.DirectoryWriter{Packer: packer}
	for _, d := range devices {
		encoded := segment.Device{ID: []byte(d.ID), Type: []byte(d.Type), First: d.First.UnixNano(), Last: d.Last.UnixNano(), Records: d.Records, Errors: d.Errors}
		if !d.Received.Equal(d.Last) {
			encoded.Received = d.Received.Unix()
		}
		writer.Add(&encoded)
	}
	return slices.Clone(writer.Finish()) // with no spare capacity
}
