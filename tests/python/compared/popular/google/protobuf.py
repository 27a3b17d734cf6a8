from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, text_format

SCHEMA = """name: "shop.proto" syntax: "proto3" message_type { name: "Order"
  field { name: "id" number: 1 type: TYPE_INT64 }
  field { name: "tags" number: 2 type: TYPE_STRING label: LABEL_REPEATED }
  field { name: "price" number: 3 type: TYPE_FLOAT }
  field { name: "next" number: 4 type: TYPE_MESSAGE type_name: "Order" } }"""


def call():
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto()).SerializeToString())
    order_type = message_factory.GetMessageClass(pool.FindMessageTypeByName("Order"))
    wire = order_type(id=-(2**60), tags=["é", ""], price=0.1, next={"id": 1}).SerializeToString()
    order = order_type.FromString(wire)
    return wire.hex(), json_format.MessageToDict(order), text_format.MessageToString(order), order.price
