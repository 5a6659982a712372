"""The data sets that come with dlzoo."""
