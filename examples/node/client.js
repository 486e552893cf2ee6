// Runs a skill for three steps, with nothing of this project but its .proto file.
//
//     npm install && node client.js 127.0.0.1:50051
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const proto = loader.loadSync(`${__dirname}/../../proto/diayn/v1/diayn.proto`, { enums: String });
const { Skills } = grpc.loadPackageDefinition(proto).diayn.v1;
const client = new Skills(process.argv[2] ?? "127.0.0.1:50051", grpc.credentials.createInsecure());

client.getModel({}, (error, model) => {
  if (error) throw error;
  // A robot would send its sensors' readings, once in each control period.
  const columns = model.observationNames.length;
  const observation = { columns, data: Buffer.from(new Float32Array(columns).buffer) };

  const stream = client.execute();
  stream.on("data", (reply) => {
    if (reply.action) console.log(reply.stepsDone, reply.action);
    if (reply.outcome) console.log(reply.outcome);
    reply.outcome ? stream.end() : stream.write({ observation });
  });
  stream.write({ goal: { skill: model.skills[1].name, steps: 3 } });
});
