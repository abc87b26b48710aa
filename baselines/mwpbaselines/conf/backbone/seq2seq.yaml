title: Seq2Seq
citation: >-
  Luong, Pham and Manning (2015), Effective Approaches to Attention-based Neural Machine
  Translation, EMNLP
version: 1
order: 10
target: mwpbaselines.backbones.seq2seq:Seq2Seq
declares: [mwpbaselines.settings.backbones:Seq2SeqSettings]
