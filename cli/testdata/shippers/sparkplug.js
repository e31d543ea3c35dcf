// Usage: node sparkplug.js FOLDER
// Writes a node's and a device's messages there, as Eclipse Tahu's encoder makes them.
const { encodePayload } = require('sparkplug-payload').get('spBv1.0')
const { Payload } = require('sparkplug-payload/lib/sparkplugPayloadProto').org.eclipse.tahu.protobuf
const timestamp = 1750000000250

const table = { numOfColumns: 2, columns: ['step', 'offset'], types: ['String', 'Int16'], rows: [['fill', -3]] }
const motor = rpm => ({ templateRef: 'Motor', isDefinition: false, metrics: [{ name: 'rpm', type: 'Int32', value: rpm }] })
const metrics = (temp, rpm) => [
  { name: 'Temp', alias: 1, type: 'Int32', value: temp },
  { name: 'Tank/Level', alias: 2, type: 'Float', value: 21.7 },
  { name: 'Total', alias: 3, type: 'Int64', value: -5000000000 },
  { name: 'Running', alias: 4, type: 'Boolean', value: true },
  { name: 'Recipe', alias: 5, type: 'DataSet', value: table },
  { name: 'Motor', alias: 6, type: 'Template', value: motor(rpm) }
]

// The encoder always writes names and types, which Sparkplug 3.0 leaves out of data messages.
function withAliasesOnly (encoded) {
  const payload = Payload.decode(encoded)
  for (const metric of payload.metrics) {
    delete metric.name
    delete metric.datatype
    metric.templateValue?.metrics.forEach(member => delete member.datatype)
  }
  return Payload.encode(payload).finish()
}

const born = metrics(20, 0)
born[0].properties = { engUnit: { type: 'String', value: 'C' } }
const messages = {
  NBIRTH: encodePayload({ timestamp, seq: 0, metrics: [{ name: 'bdSeq', type: 'Int64', value: 3 }] }),
  DBIRTH: encodePayload({ timestamp: timestamp + 1000, seq: 1, metrics: born }),
  DDATA: withAliasesOnly(encodePayload({ timestamp: timestamp + 2000, seq: 2, metrics: metrics(-12, -900) }))
}
for (const [type, encoded] of Object.entries(messages)) require('fs').writeFileSync(`${process.argv[2]}/${type}`, encoded)
